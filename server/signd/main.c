/* smmlab-signd: holds the port and the mailslot, and signs in SMM for the members of one group. */
#include "base/confine.h"
#include "base/fail.h"
#include "key/signer.h"
#include "keyd/daemon.h"

#include <err.h>
#include <string.h>
#include <unistd.h>

static struct signer signer;

static bool load(const char *path)
{
    (void)path;
    if (geteuid() != 0)
        return fail("it must start as root");
    confine_allow_libraries();
    return signer_open(&signer, "smm", &(struct backend_options){0});
}

/* Whatever else a build of the firmware answers stays root's alone. */
static enum mailslot_status judge(const struct mailslot_request *request)
{
    if (request->magic != MAILSLOT_MAGIC)
        return MAILSLOT_BAD_MAGIC;
    if (request->version != MAILSLOT_VERSION)
        return MAILSLOT_BAD_VERSION;
    if (request->operation < MAILSLOT_NOP || request->operation > MAILSLOT_SIGN)
        return MAILSLOT_BAD_OPERATION;
    return MAILSLOT_OK;
}

static void relay(const struct mailslot_request *request, struct mailslot_response *response)
{
    /* This is the answer if the handler gives none, and it holds nothing of an earlier client's. */
    signer.response =
        (struct mailslot_response){.version = MAILSLOT_VERSION, .status = (uint16_t)judge(request)};
    if (signer.response.status == MAILSLOT_OK) {
        signer.response.status = MAILSLOT_NO_ANSWER;
        memcpy(signer.request.digests, request->digests, sizeof request->digests);
        if (!signer_call_many(&signer, request->operation, request->count) &&
            signer.response.status == MAILSLOT_NO_ANSWER)
            warnx("%s", fail_message());
    }
    *response = signer.response;
    response->sequence = request->sequence;
}

int main(int count, char **arguments)
{
    static const struct daemon signd = {
        .usage = "usage: smmlab-signd --socket PATH [--user NAME] [--group NAME]",
        .has_one_key = true,
        .load = load,
        .handle = relay,
    };
    (void)count;
    return daemon_run(&signd, arguments + 1);
}
