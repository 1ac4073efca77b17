#ifndef ENCLAVE_SERIAL_H
#define ENCLAVE_SERIAL_H

#include <stdint.h>

/* Numbers a key's signatures, so that no nonce comes twice. In firmware it starts at random, as a
 * key may outlast the boot. A loaded key's starts at zero. Only `low` counts, and it may wrap. */
struct serial {
    uint64_t low;
    uint64_t high;
};

static inline struct serial serial_after(struct serial serial, uint64_t count)
{
    serial.low += count;
    return serial;
}

#endif
