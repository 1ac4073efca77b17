/* The sleep guard's callers: the TPM and the controller, with OpenSSL's cryptography. */
#ifndef TESTS_GUARD_MODEL_H
#define TESTS_GUARD_MODEL_H

#include <string.h>

#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/obj_mac.h>
#include <openssl/sha.h>

#include "../sleep_guard/wrap.h"
#include "../src/p256.h"
#include "support.h"

static const uint8_t tpm_scalar[ENCLAVE_SCALAR_SIZE] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
static const uint8_t own_scalar[ENCLAVE_SCALAR_SIZE] = {9, 8, 7, 6, 5, 4, 3, 2, 1};
static uint8_t code[64];
static int write_backs;
static struct guard_status seen;

void guard_write_back_caches(void)
{
    write_backs++;
}

static void boot_guard(void)
{
    load_seeded_key();
    guard_start(&(struct enclave_noise){.read_clock = seeded_word}, code, sizeof(code));
}

static uint16_t send(const struct guard_request *asked)
{
    struct mailslot_request request = make_request(SLEEP_GUARD_OPERATION, 0);

    memcpy(request.digests, asked, sizeof(*asked));

    const uint16_t status = answer(&request).status;

    memset(request.digests, 0, sizeof(*asked));
    memcpy(&seen, answer(&request).signatures, sizeof(seen));
    return status;
}

static uint16_t act(uint32_t action)
{
    struct guard_request asked = {.action = action};

    CHECK(enclave_p256_public_key(tpm_scalar, asked.point));
    return send(&asked);
}

static void agree(uint8_t *secret, const uint8_t *scalar, const uint8_t *bytes)
{
    EC_GROUP *group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    EC_POINT *point = EC_POINT_new(group);
    BIGNUM *number = BN_bin2bn(scalar, ENCLAVE_SCALAR_SIZE, NULL);

    CHECK(EC_POINT_oct2point(group, point, bytes, MAILSLOT_PUBLIC_KEY_SIZE, NULL));
    CHECK(EC_POINT_mul(group, point, NULL, point, number, NULL));
    CHECK(EC_POINT_get_affine_coordinates(group, point, number, NULL, NULL));
    CHECK(BN_bn2binpad(number, secret, GUARD_SECRET_SIZE) == GUARD_SECRET_SIZE);
    BN_free(number);
    EC_POINT_free(point);
    EC_GROUP_free(group);
}

/* Opens a channel, and seals to it what a TPM with this key would compute. */
static struct guard_request unlock_request(const uint8_t *scalar, uint8_t ends_enrolment)
{
    struct guard_request asked = {.action = GUARD_UNLOCK, .unlock.ends_enrolment = ends_enrolment};
    uint8_t *bytes = (uint8_t *)&asked.unlock;
    uint8_t secret[GUARD_SECRET_SIZE], key[SHA256_DIGEST_LENGTH], nonce[12] = {0};
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int size = 0;

    CHECK(act(GUARD_OPEN_CHANNEL) == MAILSLOT_OK);
    agree(asked.unlock.secret, scalar, seen.exchange);
    agree(secret, own_scalar, seen.channel);
    CHECK(enclave_p256_public_key(own_scalar, asked.point));
    CHECK(EVP_EncryptInit(cipher, EVP_chacha20_poly1305(), SHA256(secret, 32, key), nonce));
    CHECK(EVP_EncryptUpdate(cipher, bytes, &size, bytes, sizeof(asked.unlock)));
    CHECK(EVP_EncryptFinal(cipher, bytes, &size));
    CHECK(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, GUARD_TAG_SIZE, asked.tag));
    EVP_CIPHER_CTX_free(cipher);
    return asked;
}

#endif
