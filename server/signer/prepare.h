/* The signer's code: 64-bit and linked like any other, or the firmware's 32-bit code. */
#ifndef SIGNER_PREPARE_H
#define SIGNER_PREPARE_H

#include <stdbool.h>

/* Makes the code ready to run. Call it before loading a key, and before any seccomp filter. */
bool signer_code_prepare(void);

#endif
