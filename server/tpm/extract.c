#include "tpm/extract.h"

#include "base/fail.h"
#include "base/text.h"
#include "tpm/holder.h"

#include <stdio.h>
#include <string.h>

#define STORED_HANDLE 0x81005a5aU

static bool load(const char *path, struct object *object, TPM2_HANDLE *key)
{
    GUARD(object_read(path, object));
    return object_load(object, key);
}

/* A key with no policy is opened by its empty password instead. */
static bool is_refused(TPM2_HANDLE key)
{
    if (CHIP_CALL(Unseal, key, &chip_no_password, &(TPM2B_SENSITIVE_DATA){0}, NULL))
        return fail("the key is sealed to no policy");
    return chip_last_error() == TPM2_RC_TYPE;
}

bool extract_unsealed(const char *path)
{
    uint8_t pad[ENCLAVE_SCALAR_SIZE];
    uint8_t secret[sizeof pad] = {0};
    TPM2_HANDLE key = 0;
    if (fread(pad, sizeof pad, 1, stdin) != 1)
        return fail("expected a pad of %zu bytes on standard input", sizeof pad);
    struct object object = {0};
    GUARD(load(path, &object, &key));
    bool has_policy = object.public.publicArea.authPolicy.size;
    bool answered = has_policy ? sealed_unseal(key, secret) : is_refused(key);
    for (size_t i = 0; i < sizeof pad; i++)
        pad[i] ^= secret[i];
    explicit_bzero(secret, sizeof secret);
    chip_flush(key);
    GUARD(answered);
    if (has_policy)
        GUARD(text_write_stdout(pad, sizeof pad));
    return true;
}

bool extract_store(const char *path)
{
    TPM2_HANDLE key = 0;
    (void)extract_unstore(); /* of an audit that was cut short */
    GUARD(load(path, &(struct object){0}, &key));
    bool stored =
        CHIP_CALL(EvictControl, TPM2_RH_OWNER, key, &chip_no_password, STORED_HANDLE, NULL);
    chip_flush(key);
    return stored;
}

bool extract_unstore(void)
{
    return CHIP_CALL(EvictControl, TPM2_RH_OWNER, STORED_HANDLE, &chip_no_password, STORED_HANDLE,
                     NULL);
}
