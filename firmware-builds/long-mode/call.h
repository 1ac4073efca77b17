/* What the 32-bit handler passes to the 64-bit signer. It has one layout in both. */
#ifndef LONG_MODE_CALL_H
#define LONG_MODE_CALL_H

#include <stdint.h>

struct signer_call {
    uint64_t serial;
    uint32_t count; /* of digests; zero asks for the public key */
    uint32_t scalar;
    uint32_t digests;
    uint32_t result;
};

#endif
