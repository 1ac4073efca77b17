/* RFC 6979, 3.2 and 3.6, on BearSSL's SHA-256. Its own HMAC-DRBG hashes 28 blocks for the same
 * nonce, where this hashes 18, and calls through pointers, which the 64-bit firmware cannot. */
#include "nonce.h"

#include <string.h>

#include <bearssl.h>

#include "declassify.h"
#include "modular.h"

/* One candidate in 2^32 is out of range. */
#define CANDIDATES 8
#define HASH_SIZE 32
#define BLOCK_SIZE 64

/* The RFC's K, as the states after its two padded blocks, and its V with what follows it. */
struct drbg {
    uint8_t inner[HASH_SIZE];
    uint8_t outer[HASH_SIZE];
    struct {
        uint8_t value[HASH_SIZE];
        uint8_t round;
        uint8_t scalar[ENCLAVE_SCALAR_SIZE];
        uint8_t digest[MAILSLOT_DIGEST_SIZE];
        uint8_t serial[sizeof(uint64_t)];
    } text;
};

/* Constant in time: subtracts the order, and looks only at the last borrow. */
bool enclave_scalar_in_range(const uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    uint32_t borrow = 0;
    uint32_t bits = 0;

    for (size_t i = ENCLAVE_SCALAR_SIZE; i-- > 0;) {
        borrow = ((uint32_t)scalar[i] - enclave_p256_order.bytes[i] - borrow) >> 31;
        bits |= scalar[i];
    }
    return enclave_public_verdict(borrow & ((0 - bits) >> 31));
}

static void absorb_key(uint8_t state[HASH_SIZE], const uint8_t key[HASH_SIZE], uint8_t pad)
{
    uint8_t block[BLOCK_SIZE];
    br_sha256_context hash;

    memset(block, pad, sizeof(block));
    for (size_t i = 0; i < HASH_SIZE; i++)
        block[i] ^= key[i];
    br_sha256_init(&hash);
    br_sha256_update(&hash, block, sizeof(block));
    br_sha256_state(&hash, state);
}

static void set_key(struct drbg *drbg, const uint8_t key[HASH_SIZE])
{
    absorb_key(drbg->inner, key, 0x36);
    absorb_key(drbg->outer, key, 0x5c);
}

/* The HMAC of the first `size` bytes of the text. */
static void hmac_text(const struct drbg *drbg, size_t size, uint8_t mac[HASH_SIZE])
{
    br_sha256_context hash;

    br_sha256_set_state(&hash, drbg->inner, BLOCK_SIZE);
    br_sha256_update(&hash, &drbg->text, size);
    br_sha256_out(&hash, mac);
    br_sha256_set_state(&hash, drbg->outer, BLOCK_SIZE);
    br_sha256_update(&hash, mac, HASH_SIZE);
    br_sha256_out(&hash, mac);
}

static void drbg_update(struct drbg *drbg, uint8_t round, size_t size)
{
    uint8_t key[HASH_SIZE];

    drbg->text.round = round;
    hmac_text(drbg, size, key);
    set_key(drbg, key);
    hmac_text(drbg, HASH_SIZE, drbg->text.value);
}

bool enclave_nonce_derive(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                          const uint8_t digest[MAILSLOT_DIGEST_SIZE], uint64_t serial,
                          uint8_t nonce[ENCLAVE_SCALAR_SIZE])
{
    static const uint8_t first_key[HASH_SIZE] = {0};
    struct drbg drbg;
    const size_t seeded = sizeof(drbg.text) - (serial ? 0 : sizeof(serial));

    set_key(&drbg, first_key);
    memset(drbg.text.value, 1, HASH_SIZE);
    memcpy(drbg.text.scalar, scalar, ENCLAVE_SCALAR_SIZE);
    memcpy(drbg.text.digest, digest, MAILSLOT_DIGEST_SIZE);
    for (size_t i = 0; i < sizeof(serial); i++)
        drbg.text.serial[i] = (uint8_t)(serial >> (8 * i));
    drbg_update(&drbg, 0, seeded);
    drbg_update(&drbg, 1, seeded);
    for (int i = 0; i < CANDIDATES; i++) {
        hmac_text(&drbg, HASH_SIZE, drbg.text.value);
        memcpy(nonce, drbg.text.value, ENCLAVE_SCALAR_SIZE);
        if (enclave_scalar_in_range(nonce))
            return true;
        drbg_update(&drbg, 0, HASH_SIZE + 1);
    }
    return false;
}
