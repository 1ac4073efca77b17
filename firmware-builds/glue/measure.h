#ifndef SMMLAB_MEASURE_H
#define SMMLAB_MEASURE_H

#include <stdint.h>

/* Extends the TPM with the enclave's public key, or for NULL with a marker that it has none. */
void measure_enclave_key(const uint8_t *point);

/* Likewise for the key that signs the monitor's verdicts. */
void measure_monitor_key(const uint8_t *point);

/* Extends the TPM with the whole file system, as the payload runs files that coreboot never loads.
 */
void measure_file_system(void);

#endif
