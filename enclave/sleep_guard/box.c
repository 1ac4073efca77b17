#include "box.h"

#include <string.h>

#include <bearssl.h>

#include "../src/compare.h"

bool box_agree(uint8_t secret[GUARD_SECRET_SIZE], const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
               const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    uint8_t product[MAILSLOT_PUBLIC_KEY_SIZE];

    memcpy(product, point, sizeof(product));
    if (!br_ec_p256_m31.mul(product, sizeof(product), scalar, ENCLAVE_SCALAR_SIZE, BR_EC_secp256r1))
        return false;
    memcpy(secret, product + 1, GUARD_SECRET_SIZE);
    return true;
}

static void run_cipher(const uint8_t secret[GUARD_SECRET_SIZE], void *bytes, size_t size,
                       uint8_t tag[GUARD_TAG_SIZE], bool encrypts)
{
    static const uint8_t nonce[12] = {0};
    uint8_t key[MAILSLOT_HASH_SIZE];
    br_sha256_context hash;

    br_sha256_init(&hash);
    br_sha256_update(&hash, secret, GUARD_SECRET_SIZE);
    br_sha256_out(&hash, key);
    br_poly1305_ctmul_run(key, nonce, bytes, size, nonce, 0, tag, br_chacha20_ct_run, encrypts);
}

void box_seal(const uint8_t secret[GUARD_SECRET_SIZE], void *bytes, size_t size,
              uint8_t tag[GUARD_TAG_SIZE])
{
    run_cipher(secret, bytes, size, tag, true);
}

bool box_open(const uint8_t secret[GUARD_SECRET_SIZE], void *bytes, size_t size,
              const uint8_t tag[GUARD_TAG_SIZE])
{
    uint8_t computed[GUARD_TAG_SIZE];

    run_cipher(secret, bytes, size, computed, false);
    return enclave_secrets_equal(computed, tag, sizeof(computed));
}
