/* The baseline: the same path as the other modes, ending in OpenSSL's own ECDSA. */
#include "key/backend.h"

#include "base/fail.h"
#include "key/keyfile.h"
#include "key/p256.h"

#include <openssl/evp.h>
#include <string.h>

static EVP_PKEY_CTX *signing;
static uint8_t public_key[MAILSLOT_PUBLIC_KEY_SIZE];
static uint64_t signatures;

static void openssl_close(void)
{
    EVP_PKEY_CTX_free(signing);
    signing = NULL;
}

static bool openssl_open(const struct backend_options *options)
{
    EVP_PKEY *key = keyfile_load(options->key);
    if (!key)
        return false;
    signing = EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL);
    bool ready = signing && EVP_PKEY_sign_init(signing) > 0 &&
                 EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT,
                                                "uncompressed") &&
                 EVP_PKEY_get_octet_string_param(key, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY,
                                                 public_key, sizeof public_key, NULL);
    EVP_PKEY_free(key);
    if (ready)
        return true;
    openssl_close();
    return fail_openssl("cannot use the key");
}

static bool sign(const uint8_t *digest, uint8_t *signature)
{
    uint8_t der[P256_DER_SIGNATURE_MAX];
    size_t size = sizeof der;
    if (EVP_PKEY_sign(signing, der, &size, digest, MAILSLOT_DIGEST_SIZE) <= 0 ||
        !p256_signature_from_der(der, size, signature))
        return fail_openssl("OpenSSL cannot sign");
    signatures++;
    return true;
}

static enum backend_progress openssl_complete(const struct mailslot_request *request,
                                              struct mailslot_response *response)
{
    *response = (struct mailslot_response){.version = MAILSLOT_VERSION, .count = request->count};
    if (request->operation == MAILSLOT_INFO)
        response->info =
            (struct mailslot_info){.max_digests = MAILSLOT_MAX_DIGESTS, .signatures = signatures};
    if (request->operation == MAILSLOT_PUBLIC_KEY)
        memcpy(response->public_key, public_key, sizeof public_key);
    for (uint32_t i = 0; i < request->count; i++)
        if (!sign(request->digests[i], response->signatures[i]))
            return BACKEND_FAILED;
    return BACKEND_DONE;
}

static const struct backend openssl = {
    .name = "openssl",
    .batch_saves_nothing = true,
    .open = openssl_open,
    .complete = openssl_complete,
    .close = openssl_close,
};
BACKEND_REGISTER(openssl);
