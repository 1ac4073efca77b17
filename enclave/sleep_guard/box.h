/* ECDH on P-256, then ChaCha20-Poly1305 under the secret's SHA-256. The callers wipe the stack. */
#ifndef SLEEP_GUARD_BOX_H
#define SLEEP_GUARD_BOX_H

#include <enclave/sleep_guard.h>

/* Returns false for a point that is not on the curve. */
bool box_agree(uint8_t secret[GUARD_SECRET_SIZE], const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
               const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE]);

/* Both work in place. A secret may seal only once. */
void box_seal(const uint8_t secret[GUARD_SECRET_SIZE], void *bytes, size_t size,
              uint8_t tag[GUARD_TAG_SIZE]);
bool box_open(const uint8_t secret[GUARD_SECRET_SIZE], void *bytes, size_t size,
              const uint8_t tag[GUARD_TAG_SIZE]);

#endif
