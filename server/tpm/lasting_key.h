/* The audit's attempt, as root, to have the TPM derive a lasting key as the firmware does. */
#ifndef TPM_LASTING_KEY_H
#define TPM_LASTING_KEY_H

#include <stdbool.h>

/* `pcrs` is the SHA-256 of PCRs 2 and 6 as the firmware saw them, in hexadecimal. Prints each key
 * that the TPM gives, under a pad from standard input. */
bool lasting_key_try(const char *pcrs);

#endif
