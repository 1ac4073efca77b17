/* ECDSA over P-256, with no state. The caller wipes the stack afterwards. */
#ifndef ENCLAVE_P256_H
#define ENCLAVE_P256_H

#include <stdbool.h>

#include <enclave/enclave.h>

#include "serial.h"

/* Returns false for a scalar that is zero, or not below the group's order. */
bool enclave_p256_public_key(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                             uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE]);

/* The scalar must be in range. Nonces follow RFC 6979, with serial, serial + 1 and so on as their
 * additional data. Returns false on a fault in its own arithmetic, and writes no faulty signature.
 */
bool enclave_p256_sign(const uint8_t scalar[ENCLAVE_SCALAR_SIZE], uint32_t count,
                       const uint8_t digests[][MAILSLOT_DIGEST_SIZE], struct serial serial,
                       uint8_t signatures[][MAILSLOT_SIGNATURE_SIZE]);

/* Of the code that signs, which in firmware may differ from its caller's. */
uint32_t enclave_p256_word_bits(void);

bool enclave_p256_self_test(void);

#endif
