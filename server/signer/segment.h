#ifndef SIGNER_SEGMENT_H
#define SIGNER_SEGMENT_H

#include "base/fail.h"

#include <stdint.h>

enum {
    SEGMENT_USER32_CS = 0x23 /* Linux's, for every 32-bit program */
};

/* A jump to any other kind of segment would end the process without a word. */
static inline bool segment_require_32_bit_code(uint32_t selector)
{
    enum {
        CODE = 3 << 11,
        PRESENT = 1 << 15,
        IS_64_BIT = 1 << 21,
        IS_32_BIT = 1 << 22,
    };
    uint32_t rights = 0; /* left alone for a segment that this process may not use */
    __asm__("lar %1, %0" : "+r"(rights) : "r"(selector) : "cc");
    if ((rights & (CODE | PRESENT | IS_64_BIT | IS_32_BIT)) != (CODE | PRESENT | IS_32_BIT))
        return fail("this kernel cannot run 32-bit code, and this build has the firmware's 32-bit "
                    "signer. Boot Debian's own kernel");
    return true;
}

#endif
