/* What the 32-bit handler passes to the 64-bit signer. It has one layout in both. */
#ifndef LONG_MODE_CALL_H
#define LONG_MODE_CALL_H

#include <stdint.h>

#include "serial.h"

enum signer_job {
    JOB_PUBLIC_KEY,
    JOB_SIGN,
    JOB_SUM_IMAGE,
};

struct signer_call {
    struct serial serial;
    uint32_t job;
    uint32_t count; /* of digests, or of the image's bytes */
    uint32_t scalar;
    uint32_t input;
    uint32_t result;
};

#endif
