#include "key/open_key.h"

#include "base/fail.h"
#include "base/scope.h"
#include "key/keyfile.h"
#include "key/p256.h"

#include <string.h>

void open_key_close(struct open_key *key)
{
    EVP_PKEY_CTX_free(key->signing);
    key->signing = NULL;
}

bool open_key_load(struct open_key *key, const char *path)
{
    SCOPED(EVP_PKEY) loaded = keyfile_load(path);
    GUARD(loaded);
    key->signing = EVP_PKEY_CTX_new_from_pkey(NULL, loaded, NULL);
    if (key->signing && EVP_PKEY_sign_init(key->signing) > 0 &&
        EVP_PKEY_set_utf8_string_param(loaded, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT,
                                       "uncompressed") &&
        EVP_PKEY_get_octet_string_param(loaded, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, key->public_key,
                                        sizeof key->public_key, NULL))
        return true;
    open_key_close(key);
    return fail_openssl("cannot use the key");
}

static bool sign(struct open_key *key, const uint8_t *digest, uint8_t *signature)
{
    uint8_t der[P256_DER_SIGNATURE_MAX];
    size_t size = sizeof der;
    if (EVP_PKEY_sign(key->signing, der, &size, digest, MAILSLOT_DIGEST_SIZE) <= 0 ||
        !p256_signature_from_der(der, size, signature))
        return fail_openssl("OpenSSL cannot sign");
    key->signatures++;
    return true;
}

enum backend_progress open_key_answer(struct open_key *key, const struct mailslot_request *request,
                                      struct mailslot_response *response)
{
    *response = (struct mailslot_response){.version = MAILSLOT_VERSION, .count = request->count};
    if (request->operation == MAILSLOT_INFO)
        response->info = (struct mailslot_info){.max_digests = MAILSLOT_MAX_DIGESTS,
                                                .signatures = key->signatures};
    if (request->operation == MAILSLOT_PUBLIC_KEY)
        memcpy(response->public_key, key->public_key, sizeof key->public_key);
    for (uint32_t i = 0; i < request->count; i++)
        if (!sign(key, request->digests[i], response->signatures[i]))
            return BACKEND_FAILED;
    return BACKEND_DONE;
}
