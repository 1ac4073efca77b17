#ifndef ENCLAVE_P256_CHECK_H
#define ENCLAVE_P256_CHECK_H

#include "p256.h"

/* Whether a new signature fits what it was made from. `point` is the nonce times the generator. */
bool enclave_p256_check(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                        const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                        const uint8_t nonce[ENCLAVE_SCALAR_SIZE],
                        const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE],
                        const uint8_t signature[MAILSLOT_SIGNATURE_SIZE]);

#endif
