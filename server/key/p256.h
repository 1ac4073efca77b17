/* Between the mailslot's raw P-256 values and OpenSSL's. */
#ifndef KEY_P256_H
#define KEY_P256_H

#include <enclave/mailslot.h>
#include <openssl/core_names.h>
#include <openssl/params.h>
#include <stdbool.h>

#define P256_GROUP "prime256v1"
enum {
    P256_NUMBER_SIZE = 32,
    P256_DER_SIGNATURE_MAX = 72,
};

#define P256_PUBLIC_PARAMS(point)                                                                  \
    OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, P256_GROUP, sizeof P256_GROUP - 1),         \
        OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, (void *)(point),                          \
                                MAILSLOT_PUBLIC_KEY_SIZE)

EVP_PKEY *p256_public_key(const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE]);

bool p256_verify(const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE],
                 const uint8_t digest[MAILSLOT_DIGEST_SIZE], const uint8_t *der, size_t size);

bool p256_signature_to_der(const uint8_t raw[MAILSLOT_SIGNATURE_SIZE],
                           uint8_t der[P256_DER_SIGNATURE_MAX], size_t *size);
bool p256_signature_from_der(const uint8_t *der, size_t size, uint8_t raw[MAILSLOT_SIGNATURE_SIZE]);

#endif
