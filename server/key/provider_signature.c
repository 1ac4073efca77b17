/* ECDSA with SHA-256: the message is hashed here, and only its digest goes to the signer. */
#include "base/fail.h"
#include "key/p256.h"
#include "key/provider.h"
#include "key/sign_queue.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <stdlib.h>

struct signing {
    struct signer *signer;
    EVP_MD *digest;
};

static void *signing_new(void *provider, const char *properties)
{
    (void)provider, (void)properties;
    return calloc(1, sizeof(struct signing));
}

static void signing_free(struct signing *signing)
{
    EVP_MD_free(signing->digest);
    free(signing);
}

static int signing_init(struct signing *signing, const char *digest, const struct provider_key *key,
                        const OSSL_PARAM params[])
{
    (void)params;
    if (key)
        signing->signer = key->signer;
    EVP_MD_free(signing->digest);
    signing->digest = EVP_MD_fetch(NULL, digest ? digest : "SHA256", NULL);
    if (signing->digest && EVP_MD_get_type(signing->digest) == NID_sha256)
        return signing->signer != NULL;
    ERR_raise_data(ERR_LIB_PROV, ERR_R_UNSUPPORTED, "an smmlab key signs only with SHA-256");
    return 0;
}

static int signing_sign(struct signing *signing, unsigned char *der, size_t *der_size, size_t room,
                        const unsigned char *message, size_t message_size)
{
    uint8_t digest[MAILSLOT_DIGEST_SIZE];
    uint8_t signature[MAILSLOT_SIGNATURE_SIZE];
    if (!der) {
        *der_size = P256_DER_SIGNATURE_MAX;
        return 1;
    }
    if (room < P256_DER_SIGNATURE_MAX ||
        !EVP_Digest(message, message_size, digest, NULL, signing->digest, NULL))
        return 0;
    if (sign_queue_sign(signing->signer, digest, signature))
        return p256_signature_to_der(signature, der, der_size);
    ERR_raise_data(ERR_LIB_PROV, ERR_R_OPERATION_FAIL, "%s", fail_message());
    return 0;
}

/* `openssl req` checks what it has signed with the same key. */
static int signing_verify(struct signing *signing, const unsigned char *der, size_t der_size,
                          const unsigned char *message, size_t message_size)
{
    uint8_t digest[MAILSLOT_DIGEST_SIZE];
    GUARD(EVP_Digest(message, message_size, digest, NULL, signing->digest, NULL));
    return p256_verify(signing->signer->public_key, digest, der, der_size);
}

static int signing_get_params(void *signing, OSSL_PARAM params[])
{
    /* The AlgorithmIdentifier of ecdsa-with-SHA256, for certificates and their requests. */
    static const uint8_t algorithm[] = {0x30, 0x0a, 0x06, 0x08, 0x2a, 0x86,
                                        0x48, 0xce, 0x3d, 0x04, 0x03, 0x02};
    (void)signing;
    OSSL_PARAM *param = OSSL_PARAM_locate(params, OSSL_SIGNATURE_PARAM_ALGORITHM_ID);
    return !param || OSSL_PARAM_set_octet_string(param, algorithm, sizeof algorithm);
}

static const OSSL_PARAM *signing_gettable_params(void *signing, void *provider)
{
    static const OSSL_PARAM types[] = {
        OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, NULL, 0), OSSL_PARAM_END};
    (void)signing, (void)provider;
    return types;
}

const OSSL_DISPATCH provider_signature_functions[] = {
    PROVIDER_FUNCTION(SIGNATURE_NEWCTX, signing_new),
    PROVIDER_FUNCTION(SIGNATURE_FREECTX, signing_free),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_SIGN_INIT, signing_init),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_SIGN, signing_sign),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_VERIFY_INIT, signing_init),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_VERIFY, signing_verify),
    PROVIDER_FUNCTION(SIGNATURE_GET_CTX_PARAMS, signing_get_params),
    PROVIDER_FUNCTION(SIGNATURE_GETTABLE_CTX_PARAMS, signing_gettable_params),
    {0},
};
