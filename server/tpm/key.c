#include "tpm/key.h"

#include "base/fail.h"
#include "keyd/daemon.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct holder *served_holder;
static struct key served;

static bool create(const struct holder *holder, struct object *object)
{
    TPM2_HANDLE parent = 0;
    GUARD(object_parent(&parent));
    bool created = holder->create(parent, object);
    chip_flush(parent);
    return created;
}

bool key_open(const struct holder *holder, const char *path, struct key *key)
{
    struct object object = {0};
    GUARD(path ? object_read(path, &object) : create(holder, &object));
    if (object.public.publicArea.type != holder->type)
        return fail("%s is not a key of mode %s", path, holder->mode);
    GUARD(object_load(&object, &key->handle));
    key->info = (struct mailslot_info){.max_digests = MAILSLOT_MAX_DIGESTS};
    if (holder->describe(key->handle, &object, &key->info, key->point))
        return true;
    chip_flush(key->handle);
    return false;
}

/* Unlike rename(), link() never replaces a file. */
static bool link_to_free_name(const char *path, char *old, size_t room)
{
    (void)snprintf(old, room, "%s.old", path);
    for (unsigned number = 2; link(path, old); number++) {
        if (errno != EEXIST)
            return false;
        (void)snprintf(old, room, "%s.old.%u", path, number);
    }
    return true;
}

static bool rename_foreign_key(const char *path)
{
    char old[PATH_MAX + 16];
    TSS2_RC cause = chip_last_error();
    if (cause != TPM2_RC_INTEGRITY && cause != TPM2_RC_POLICY_FAIL)
        return false;
    if (!link_to_free_name(path, old, sizeof old) || unlink(path))
        return fail_errno("cannot rename %s to %s", path, old);
    printf("%s was made under another %s, so it is now %s\n", path,
           cause == TPM2_RC_INTEGRITY ? "TPM" : "firmware", old);
    return true;
}

bool key_generate(const struct holder *holder, const char *path)
{
    struct key key = {0};
    struct object object = {0};
    bool exists = access(path, F_OK) == 0;
    if (exists && key_open(holder, path, &key)) {
        chip_flush(key.handle);
        return true;
    }
    if (exists)
        GUARD(rename_foreign_key(path));
    GUARD(create(holder, &object));
    return object_write(path, &object);
}

static enum mailslot_status sign(const struct mailslot_request *request,
                                 struct mailslot_response *response)
{
    for (uint32_t i = 0; i < request->count; i++) {
        if (!served_holder->sign(served.handle, request->digests[i], response->signatures[i])) {
            warnx("%s", fail_message());
            return MAILSLOT_NO_KEY;
        }
    }
    served.info.signatures += request->count;
    response->count = request->count;
    return MAILSLOT_OK;
}

/* The enclave holds no key between uses, so it judges the request's form and no more. */
static void handle(const struct mailslot_request *request, struct mailslot_response *response)
{
    enclave_handle(request, response);
    if (response->status != MAILSLOT_OK && response->status != MAILSLOT_NO_KEY)
        return;
    response->status = MAILSLOT_OK;
    if (request->operation == MAILSLOT_INFO)
        response->info = served.info;
    else if (request->operation == MAILSLOT_PUBLIC_KEY)
        memcpy(response->public_key, served.point, sizeof served.point);
    else if (request->operation == MAILSLOT_SIGN)
        response->status = (uint16_t)sign(request, response);
}

static bool load(const char *path)
{
    GUARD(chip_open());
    return key_open(served_holder, path, &served);
}

int key_serve(const struct holder *holder, char **arguments, const char *usage)
{
    served_holder = holder;
    return daemon_run(&(struct daemon){.usage = usage, .load = load, .handle = handle}, arguments);
}
