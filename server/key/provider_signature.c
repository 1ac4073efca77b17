/* ECDSA over a bare digest, or over a message that is hashed here. */
#include "base/fail.h"
#include "key/message.h"
#include "key/p256.h"
#include "key/provider.h"
#include "key/sign_queue.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/params.h>
#include <openssl/x509.h>
#include <stdlib.h>

struct signing {
    struct signer *signer;
    EVP_MD *digest;   /* may be NULL for a bare one */
    EVP_MD_CTX *hash; /* NULL for a bare one */
};

static void *signing_new(void *provider, const char *properties)
{
    (void)provider, (void)properties;
    return calloc(1, sizeof(struct signing));
}

static void signing_free(struct signing *signing)
{
    EVP_MD_CTX_free(signing->hash);
    EVP_MD_free(signing->digest);
    free(signing);
}

static void *signing_copy(const struct signing *signing)
{
    struct signing *copy = signing_new(NULL, NULL);
    if (!copy)
        return NULL;
    copy->signer = signing->signer;
    if (signing->digest && EVP_MD_up_ref(signing->digest))
        copy->digest = signing->digest;
    if (!signing->hash)
        return copy;
    copy->hash = EVP_MD_CTX_new();
    if (copy->hash && EVP_MD_CTX_copy_ex(copy->hash, signing->hash))
        return copy;
    signing_free(copy);
    return NULL;
}

/* NID_undef for a digest that ECDSA does not go with, such as MD5. */
static int algorithm_of(const EVP_MD *digest)
{
    int algorithm = NID_undef;
    if (digest)
        OBJ_find_sigid_by_algs(&algorithm, EVP_MD_get_type(digest), NID_X9_62_id_ecPublicKey);
    return algorithm;
}

static bool choose_digest(struct signing *signing, const char *name)
{
    EVP_MD_free(signing->digest);
    signing->digest = EVP_MD_fetch(NULL, name, NULL);
    if (algorithm_of(signing->digest) == NID_undef)
        return provider_fail("an smmlab key signs with SHA-1, SHA-3 or SHA-224 to SHA-512, not %s",
                             name);
    return true;
}

static int signing_set_params(struct signing *signing, const OSSL_PARAM params[])
{
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, OSSL_SIGNATURE_PARAM_DIGEST);
    const char *name = NULL;
    if (!param)
        return 1;
    GUARD(OSSL_PARAM_get_utf8_string_ptr(param, &name));
    if (!signing->hash)
        return choose_digest(signing, name);
    if (!EVP_MD_is_a(signing->digest, name))
        return provider_fail("the digest cannot change to %s once a message has begun", name);
    return 1;
}

static const OSSL_PARAM *signing_settable_params(void *signing, void *provider)
{
    static const OSSL_PARAM types[] = {OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, NULL, 0),
                                       OSSL_PARAM_END};
    (void)signing, (void)provider;
    return types;
}

static int begin_digest(struct signing *signing, const struct provider_key *key,
                        const OSSL_PARAM params[])
{
    if (key)
        signing->signer = key->signer;
    GUARD(signing->signer);
    return signing_set_params(signing, params);
}

static int begin_message(struct signing *signing, const char *digest,
                         const struct provider_key *key, const OSSL_PARAM params[])
{
    if (digest || !signing->digest)
        GUARD(choose_digest(signing, digest ? digest : PROVIDER_USUAL_DIGEST));
    GUARD(message_begin(&signing->hash, signing->digest));
    return begin_digest(signing, key, params);
}

static int add_to_message(struct signing *signing, const unsigned char *bytes, size_t size)
{
    return EVP_DigestUpdate(signing->hash, bytes, size);
}

/* Of the message so far, or else of `bare`. */
static bool take_digest(struct signing *signing, const unsigned char *bare, size_t size,
                        uint8_t digest[MAILSLOT_DIGEST_SIZE])
{
    if (signing->hash)
        return add_to_message(signing, bare, size) && message_finish(signing->hash, digest);
    if (signing->digest && size != (size_t)EVP_MD_get_size(signing->digest))
        return provider_fail("a digest of %s has %d bytes, not %zu",
                             EVP_MD_get0_name(signing->digest), EVP_MD_get_size(signing->digest),
                             size);
    message_fit_digest(bare, size, digest);
    return true;
}

static int sign(struct signing *signing, unsigned char *der, size_t *der_size, size_t room,
                const unsigned char *bytes, size_t size)
{
    uint8_t digest[MAILSLOT_DIGEST_SIZE];
    uint8_t signature[MAILSLOT_SIGNATURE_SIZE];
    if (!der) {
        *der_size = P256_DER_SIGNATURE_MAX;
        return 1;
    }
    if (room < P256_DER_SIGNATURE_MAX)
        return provider_fail("a signature needs room for %d bytes", P256_DER_SIGNATURE_MAX);
    GUARD(take_digest(signing, bytes, size, digest));
    if (!sign_queue_sign(signing->signer, digest, signature))
        return provider_fail("%s", fail_message());
    return p256_signature_to_der(signature, der, der_size);
}

static int sign_message(struct signing *signing, unsigned char *der, size_t *der_size, size_t room)
{
    return sign(signing, der, der_size, room, NULL, 0);
}

static int verify(struct signing *signing, const unsigned char *der, size_t der_size,
                  const unsigned char *bytes, size_t size)
{
    uint8_t digest[MAILSLOT_DIGEST_SIZE];
    GUARD(take_digest(signing, bytes, size, digest));
    return p256_verify(signing->signer->public_key, digest, der, der_size);
}

static int verify_message(struct signing *signing, const unsigned char *der, size_t der_size)
{
    return verify(signing, der, der_size, NULL, 0);
}

/* For certificates and their requests. */
static bool set_algorithm(OSSL_PARAM *param, const EVP_MD *digest)
{
    X509_ALGOR algorithm = {.algorithm = OBJ_nid2obj(algorithm_of(digest))};
    unsigned char *der = NULL;
    int size = digest ? i2d_X509_ALGOR(&algorithm, &der) : 0;
    bool is_set = size > 0 && OSSL_PARAM_set_octet_string(param, der, (size_t)size);
    OPENSSL_free(der);
    return is_set;
}

static int signing_get_params(struct signing *signing, OSSL_PARAM params[])
{
    OSSL_PARAM *algorithm = OSSL_PARAM_locate(params, OSSL_SIGNATURE_PARAM_ALGORITHM_ID);
    OSSL_PARAM *name = OSSL_PARAM_locate(params, OSSL_SIGNATURE_PARAM_DIGEST);
    if (algorithm)
        GUARD(set_algorithm(algorithm, signing->digest));
    if (name && signing->digest)
        GUARD(OSSL_PARAM_set_utf8_string(name, EVP_MD_get0_name(signing->digest)));
    return 1;
}

static const OSSL_PARAM *signing_gettable_params(void *signing, void *provider)
{
    static const OSSL_PARAM types[] = {
        OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, NULL, 0), OSSL_PARAM_END};
    (void)signing, (void)provider;
    return types;
}

const OSSL_DISPATCH provider_signature_functions[] = {
    PROVIDER_FUNCTION(SIGNATURE_NEWCTX, signing_new),
    PROVIDER_FUNCTION(SIGNATURE_DUPCTX, signing_copy),
    PROVIDER_FUNCTION(SIGNATURE_FREECTX, signing_free),
    PROVIDER_FUNCTION(SIGNATURE_SIGN_INIT, begin_digest),
    PROVIDER_FUNCTION(SIGNATURE_SIGN, sign),
    PROVIDER_FUNCTION(SIGNATURE_VERIFY_INIT, begin_digest),
    PROVIDER_FUNCTION(SIGNATURE_VERIFY, verify),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_SIGN_INIT, begin_message),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_SIGN_UPDATE, add_to_message),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_SIGN_FINAL, sign_message),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_SIGN, sign),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_VERIFY_INIT, begin_message),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_VERIFY_UPDATE, add_to_message),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_VERIFY_FINAL, verify_message),
    PROVIDER_FUNCTION(SIGNATURE_DIGEST_VERIFY, verify),
    PROVIDER_FUNCTION(SIGNATURE_GET_CTX_PARAMS, signing_get_params),
    PROVIDER_FUNCTION(SIGNATURE_GETTABLE_CTX_PARAMS, signing_gettable_params),
    PROVIDER_FUNCTION(SIGNATURE_SET_CTX_PARAMS, signing_set_params),
    PROVIDER_FUNCTION(SIGNATURE_SETTABLE_CTX_PARAMS, signing_settable_params),
    {0},
};
