/* RFC 6979, 3.2 and 3.6, on BearSSL's SHA-256. Its own HMAC-DRBG hashes 28 blocks for the same
 * nonce, where this hashes 16, and calls through pointers, which the 64-bit firmware cannot. */
#include "nonce.h"

#include <string.h>

#include <inner.h>

#include "scalar.h"

/* One candidate in 2^32 is out of range. */
#define CANDIDATES 8
#define HASH_SIZE 32
#define BLOCK_SIZE 64
#define STATE_WORDS 8

/* The states of the hash after a key's two padded blocks. */
struct hmac_key {
    uint32_t inner[STATE_WORDS];
    uint32_t outer[STATE_WORDS];
};

/* The RFC's K, and its V with what follows it. */
struct drbg {
    struct hmac_key key;
    struct {
        uint8_t value[HASH_SIZE];
        uint8_t round;
        uint8_t scalar[ENCLAVE_SCALAR_SIZE];
        uint8_t digest[MAILSLOT_DIGEST_SIZE];
        uint8_t serial[sizeof(struct serial)];
    } text;
};

static void absorb_key(uint32_t state[STATE_WORDS], const uint8_t key[HASH_SIZE], uint8_t pad)
{
    const limb pads = ~(limb)0 / 0xff * pad;
    limb block[2 * LIMBS];

    for (size_t i = 0; i < LIMBS; i++) {
        block[i] = ((const unaligned_limb *)key)[i] ^ pads;
        block[LIMBS + i] = pads;
    }
    memcpy(state, br_sha256_IV, HASH_SIZE);
    br_sha2small_round((const uint8_t *)block, state);
}

static void finish_hash(const uint32_t state[STATE_WORDS], const void *text, size_t size,
                        uint8_t digest[HASH_SIZE])
{
    br_sha256_context hash;

    memcpy(hash.val, state, HASH_SIZE);
    hash.count = BLOCK_SIZE;
    br_sha256_update(&hash, text, size);
    br_sha256_out(&hash, digest);
}

/* The HMAC of the first `size` bytes of the text. */
static void hmac_text(const struct drbg *drbg, size_t size, uint8_t mac[HASH_SIZE])
{
    finish_hash(drbg->key.inner, &drbg->text, size, mac);
    finish_hash(drbg->key.outer, mac, HASH_SIZE, mac);
}

static void drbg_update(struct drbg *drbg, uint8_t round, size_t size)
{
    uint8_t key[HASH_SIZE];

    drbg->text.round = round;
    hmac_text(drbg, size, key);
    absorb_key(drbg->key.inner, key, 0x36);
    absorb_key(drbg->key.outer, key, 0x5c);
    hmac_text(drbg, HASH_SIZE, drbg->text.value);
}

bool enclave_nonce_derive(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                          const uint8_t digest[MAILSLOT_DIGEST_SIZE], struct serial serial,
                          uint8_t nonce[ENCLAVE_SCALAR_SIZE])
{
    /* The RFC's first K, which is all zeros. */
    static const struct hmac_key first_key = {
        {0xf454dead, 0x9725214f, 0x90daf2a0, 0xdf1228ea, 0x64e5750f, 0xa3924181, 0x824a932b,
         0xf8e04e32},
        {0xd385480f, 0x7abb6477, 0x37c9c538, 0x5dd82467, 0x8e043a72, 0x753434b0, 0xdeb82818,
         0x361d45a6},
    };
    struct drbg drbg;
    const size_t seeded = sizeof(drbg.text) - (serial.low || serial.high ? 0 : sizeof(serial));

    drbg.key = first_key;
    memset(drbg.text.value, 1, HASH_SIZE);
    memcpy(drbg.text.scalar, scalar, ENCLAVE_SCALAR_SIZE);
    memcpy(drbg.text.digest, digest, MAILSLOT_DIGEST_SIZE);
    memcpy(drbg.text.serial, &serial, sizeof(serial));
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
