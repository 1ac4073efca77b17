/* The monitor's operations, from the host's side. */
#ifndef MONITOR_CALLS_H
#define MONITOR_CALLS_H

#include "key/signer.h"

#include <enclave/monitor.h>

bool monitor_open(struct signer *signer);
bool monitor_slice(struct signer *signer, uint32_t pages, struct monitor_progress *progress);
bool monitor_verdict(struct signer *signer, const uint8_t *nonce, struct monitor_verdict *verdict);

/* Enrols the running kernel unless that is done, and returns once the baseline is whole. */
bool monitor_enrol(struct signer *signer, uint32_t slice);

#endif
