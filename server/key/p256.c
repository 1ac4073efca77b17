#include "key/p256.h"

#include "base/fail.h"
#include "base/scope.h"

EVP_PKEY *p256_public_key(const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    OSSL_PARAM params[] = {P256_PUBLIC_PARAMS(point), OSSL_PARAM_END};
    SCOPED(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
    EVP_PKEY *key = NULL;
    if (!context || EVP_PKEY_fromdata_init(context) <= 0 ||
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, params) <= 0)
        fail_openssl("the signer's public key is not a P-256 point");
    return key;
}

bool p256_verify(const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE],
                 const uint8_t digest[MAILSLOT_DIGEST_SIZE], const uint8_t *der, size_t size)
{
    SCOPED(EVP_PKEY) key = p256_public_key(point);
    SCOPED(EVP_PKEY_CTX) context = key ? EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL) : NULL;
    GUARD(context);
    GUARD(EVP_PKEY_verify_init(context) > 0);
    return EVP_PKEY_verify(context, der, size, digest, MAILSLOT_DIGEST_SIZE) == 1;
}

bool p256_signature_to_der(const uint8_t raw[MAILSLOT_SIGNATURE_SIZE],
                           uint8_t der[P256_DER_SIGNATURE_MAX], size_t *size)
{
    SCOPED(ECDSA_SIG) signature = ECDSA_SIG_new();
    BIGNUM *r = BN_bin2bn(raw, P256_NUMBER_SIZE, NULL);
    BIGNUM *s = BN_bin2bn(raw + P256_NUMBER_SIZE, P256_NUMBER_SIZE, NULL);
    if (!signature || !ECDSA_SIG_set0(signature, r, s)) {
        BN_free(r);
        BN_free(s);
        return false;
    }
    int length = i2d_ECDSA_SIG(signature, &der);
    *size = (size_t)length;
    return length > 0;
}

bool p256_signature_from_der(const uint8_t *der, size_t size, uint8_t raw[MAILSLOT_SIGNATURE_SIZE])
{
    SCOPED(ECDSA_SIG) signature = d2i_ECDSA_SIG(NULL, &der, (long)size);
    GUARD(signature);
    GUARD(BN_bn2binpad(ECDSA_SIG_get0_r(signature), raw, P256_NUMBER_SIZE) > 0);
    return BN_bn2binpad(ECDSA_SIG_get0_s(signature), raw + P256_NUMBER_SIZE, P256_NUMBER_SIZE) > 0;
}
