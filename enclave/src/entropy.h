#ifndef ENCLAVE_ENTROPY_H
#define ENCLAVE_ENTROPY_H

#include <enclave/keygen.h>

#define ENCLAVE_SEED_SIZE 32

/* Returns the enum mailslot_entropy bits of the healthy sources. With none, the seed is unfit.
 * The caller wipes the stack afterwards. */
uint32_t enclave_entropy_gather(const struct enclave_noise *noise, uint8_t seed[ENCLAVE_SEED_SIZE]);

#endif
