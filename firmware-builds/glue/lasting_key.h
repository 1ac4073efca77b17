#ifndef SMMLAB_LASTING_KEY_H
#define SMMLAB_LASTING_KEY_H

#include <enclave/enclave.h>

/* Has the TPM derive the key that belongs to PCRs 2 and 6 as they are now, or halts. The caller
 * must extend PCR 6 before any payload runs, and wipe `scalar`. */
void derive_lasting_key(volatile uint8_t scalar[ENCLAVE_SCALAR_SIZE]);

#endif
