#include "tpm/lasting_key.h"

#include "base/fail.h"
#include "base/text.h"
#include "tpm/object.h"

#include <enclave/enclave.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <string.h>

/* As in firmware-builds/glue/lasting_key.c. */
#define LABEL "smmlab: lasting key"
#define PCRS (1 << 2 | 1 << 6)
#define ATTRIBUTES                                                                                 \
    (OBJECT_BOUND | TPMA_OBJECT_SENSITIVEDATAORIGIN | TPMA_OBJECT_ADMINWITHPOLICY |                \
     TPMA_OBJECT_SIGN_ENCRYPT)

static bool start_policy(TPM2_SE type, const TPM2B_DIGEST *pcrs, TPM2_HANDLE *session)
{
    const TPML_PCR_SELECTION selection = chip_select(PCRS);
    GUARD(CHIP_CALL(StartAuthSession, TPM2_RH_NULL, TPM2_RH_NULL, NULL, &(TPM2B_NONCE){.size = 16},
                    &(TPM2B_ENCRYPTED_SECRET){0}, type, &(TPMT_SYM_DEF){.algorithm = TPM2_ALG_NULL},
                    TPM2_ALG_SHA256, session, &(TPM2B_NONCE){0}, NULL));
    if (CHIP_CALL(PolicyPCR, *session, NULL, pcrs, &selection, NULL))
        return true;
    chip_flush(*session);
    return false;
}

static bool firmwares_policy(const char *text, TPM2B_DIGEST *policy)
{
    TPM2B_DIGEST pcrs = {.size = TPM2_SHA256_DIGEST_SIZE};
    TPM2_HANDLE trial = 0;
    size_t size = 0;
    if (!OPENSSL_hexstr2buf_ex(pcrs.buffer, pcrs.size, &size, text, '\0') || size != pcrs.size)
        return fail("the digest of the PCRs must be %d bytes in hexadecimal", pcrs.size);
    GUARD(start_policy(TPM2_SE_TRIAL, &pcrs, &trial));
    bool found = CHIP_CALL(PolicyGetDigest, trial, NULL, policy, NULL);
    chip_flush(trial);
    return found;
}

static bool ask(TPM2_HANDLE key, TPM2_HANDLE session, TPM2B_DIGEST *secret)
{
    const TSS2L_SYS_AUTH_COMMAND by = {
        1, {{.sessionHandle = session, .sessionAttributes = TPMA_SESSION_CONTINUESESSION}}};
    const TPM2B_MAX_BUFFER label = {sizeof LABEL - 1, LABEL};
    return CHIP_CALL(HMAC, key, &by, &label, TPM2_ALG_SHA256, secret, NULL);
}

/* By the empty password, and then by the PCRs as they are now. */
static bool derive(TPM2_HANDLE hierarchy, const TPM2B_PUBLIC *template, TPM2B_DIGEST *secret)
{
    TPM2_HANDLE key = 0;
    TPM2_HANDLE session = 0;
    GUARD(object_primary(hierarchy, template, &key, &(TPM2B_PUBLIC){0}));
    bool given = ask(key, TPM2_RS_PW, secret);
    if (!given && start_policy(TPM2_SE_POLICY, &(TPM2B_DIGEST){0}, &session)) {
        given = ask(key, session, secret);
        chip_flush(session);
    }
    chip_flush(key);
    return given;
}

static bool print_masked(TPM2B_DIGEST *secret)
{
    uint8_t pad[ENCLAVE_SCALAR_SIZE];
    if (fread(pad, sizeof pad, 1, stdin) != 1)
        return fail("expected a pad of %zu bytes for each key on standard input", sizeof pad);
    for (size_t i = 0; i < sizeof pad; i++)
        pad[i] ^= secret->buffer[i];
    explicit_bzero(secret, sizeof *secret);
    return text_write_stdout(pad, sizeof pad);
}

/* The firmware's own template, and those that a careless change to it would give. */
bool lasting_key_try(const char *pcrs)
{
    static const TPM2_HANDLE hierarchies[] = {TPM2_RH_PLATFORM, TPM2_RH_OWNER, TPM2_RH_ENDORSEMENT};
    static const TPMA_OBJECT attributes[] = {ATTRIBUTES, ATTRIBUTES | TPMA_OBJECT_USERWITHAUTH};
    TPM2B_PUBLIC template = {
        .publicArea = {
            .type = TPM2_ALG_KEYEDHASH,
            .nameAlg = TPM2_ALG_SHA256,
            .parameters.keyedHashDetail.scheme = {TPM2_ALG_HMAC, {.hmac = {TPM2_ALG_SHA256}}},
        }};
    GUARD(firmwares_policy(pcrs, &template.publicArea.authPolicy));
    for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
        for (size_t j = 0; j < COUNT_OF(attributes); j++) {
            TPM2B_DIGEST secret = {0};
            template.publicArea.objectAttributes = attributes[j];
            if (derive(hierarchies[i], &template, &secret))
                GUARD(print_masked(&secret));
        }
    }
    return true;
}
