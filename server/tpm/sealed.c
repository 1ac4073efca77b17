/* Mode sealed: the TPM hands the key out for one use by the enclave's signer, and it is wiped. */
#include "tpm/holder.h"

#include "base/fail.h"
#include "signer/prepare.h"
#include "tpm/session.h"

#include <string.h>
#include <sys/random.h>

enum {
    FIRMWARE_PCRS = 1 << 0 | 1 << 2,
    NONCE_SIZE = 16,
    WIPED_STACK = 64 << 10,
};

static bool policy_digest(TPM2B_DIGEST *digest)
{
    const TPML_PCR_SELECTION pcrs = chip_select(FIRMWARE_PCRS);
    TPM2_HANDLE trial = 0;
    /* With no secret in the session, the nonce protects nothing. */
    GUARD(CHIP_CALL(StartAuthSession, TPM2_RH_NULL, TPM2_RH_NULL, NULL,
                    &(TPM2B_NONCE){.size = NONCE_SIZE}, &(TPM2B_ENCRYPTED_SECRET){0}, TPM2_SE_TRIAL,
                    &(TPMT_SYM_DEF){.algorithm = TPM2_ALG_NULL}, TPM2_ALG_SHA256, &trial,
                    &(TPM2B_NONCE){0}, NULL));
    bool known = CHIP_CALL(PolicyPCR, trial, NULL, &(TPM2B_DIGEST){0}, &pcrs, NULL) &&
                 CHIP_CALL(PolicyGetDigest, trial, NULL, digest, NULL);
    chip_flush(trial);
    return known;
}

/* The TSS and the C library leave pieces of what they copy below our frames. */
__attribute__((noinline)) static void wipe_stack(void)
{
    uint8_t below[WIPED_STACK];
    explicit_bzero(below, sizeof below);
}

bool sealed_seal(TPM2_HANDLE parent, const uint8_t secret[ENCLAVE_SCALAR_SIZE],
                 struct object *object)
{
    /* Without USERWITHAUTH, nothing but the policy opens it. */
    TPM2B_PUBLIC template = {.publicArea = {
                                 .type = TPM2_ALG_KEYEDHASH,
                                 .nameAlg = TPM2_ALG_SHA256,
                                 .objectAttributes = OBJECT_BOUND,
                                 .parameters.keyedHashDetail.scheme.scheme = TPM2_ALG_NULL,
                             }};
    GUARD(policy_digest(&template.publicArea.authPolicy));
    TPM2B_SENSITIVE_CREATE data = {.sensitive.data.size = ENCLAVE_SCALAR_SIZE};
    memcpy(data.sensitive.data.buffer, secret, ENCLAVE_SCALAR_SIZE);
    bool sealed = session_create(parent, &template, &data, object);
    explicit_bzero(&data, sizeof data);
    wipe_stack();
    return sealed;
}

bool sealed_unseal(TPM2_HANDLE key, uint8_t secret[ENCLAVE_SCALAR_SIZE])
{
    const TPML_PCR_SELECTION pcrs = chip_select(FIRMWARE_PCRS);
    TPM2B_SENSITIVE_DATA data = {0};
    bool unsealed = session_unseal(key, &pcrs, &data);
    if (unsealed && data.size != ENCLAVE_SCALAR_SIZE)
        unsealed = fail("what was sealed is no key");
    memcpy(secret, data.buffer, ENCLAVE_SCALAR_SIZE);
    explicit_bzero(&data, sizeof data);
    wipe_stack();
    return unsealed;
}

static bool load_and_wipe(uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    enum mailslot_status status = enclave_load_key(scalar);
    explicit_bzero(scalar, ENCLAVE_SCALAR_SIZE);
    if (status != MAILSLOT_OK)
        return fail("%s", enclave_status_text(status));
    return true;
}

static bool create(TPM2_HANDLE parent, struct object *object)
{
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];
    GUARD(signer_code_prepare());
    if (getrandom(scalar, sizeof scalar, 0) != sizeof scalar)
        return fail_errno("cannot make a key");
    bool sealed = sealed_seal(parent, scalar, object);
    bool succeeded = load_and_wipe(scalar);
    enclave_wipe_key();
    return sealed && succeeded;
}

static bool use(TPM2_HANDLE key, enum mailslot_operation operation, const uint8_t *digest,
                struct mailslot_response *response)
{
    struct mailslot_request request = {.magic = MAILSLOT_MAGIC,
                                       .version = MAILSLOT_VERSION,
                                       .operation = (uint16_t)operation,
                                       .count = digest ? 1 : 0};
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];
    if (digest)
        memcpy(request.digests[0], digest, MAILSLOT_DIGEST_SIZE);
    GUARD(sealed_unseal(key, scalar));
    GUARD(load_and_wipe(scalar));
    enclave_handle(&request, response);
    enclave_wipe_key();
    if (response->status != MAILSLOT_OK)
        return fail("%s", enclave_status_text(response->status));
    return true;
}

static bool describe(TPM2_HANDLE key, const struct object *object, struct mailslot_info *info,
                     uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    (void)object;
    struct mailslot_response response = {0};
    GUARD(signer_code_prepare());
    GUARD(use(key, MAILSLOT_INFO, NULL, &response));
    *info = response.info;
    GUARD(use(key, MAILSLOT_PUBLIC_KEY, NULL, &response));
    memcpy(point, response.public_key, MAILSLOT_PUBLIC_KEY_SIZE);
    return true;
}

static bool sign(TPM2_HANDLE key, const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                 uint8_t signature[MAILSLOT_SIGNATURE_SIZE])
{
    struct mailslot_response response = {0};
    GUARD(use(key, MAILSLOT_SIGN, digest, &response));
    memcpy(signature, response.signatures[0], MAILSLOT_SIGNATURE_SIZE);
    return true;
}

const struct holder sealed_holder = {"sealed", TPM2_ALG_KEYEDHASH, create, describe, sign};
