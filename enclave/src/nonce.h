#ifndef ENCLAVE_NONCE_H
#define ENCLAVE_NONCE_H

#include <stdbool.h>

#include <enclave/enclave.h>

#include "serial.h"

/* By RFC 6979, with a serial other than zero as its additional data. The digest must be reduced. */
bool enclave_nonce_derive(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                          const uint8_t digest[MAILSLOT_DIGEST_SIZE], struct serial serial,
                          uint8_t nonce[ENCLAVE_SCALAR_SIZE]);

#endif
