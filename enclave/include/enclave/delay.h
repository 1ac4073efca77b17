/* Three more mailslot operations, which only the firmware's `delay` flavour answers. Each takes its
 * argument from the start of the request's digests, and answers in place of the signatures. */
#ifndef ENCLAVE_DELAY_H
#define ENCLAVE_DELAY_H

#include <stdint.h>

enum delay_operation {
    DELAY_COUNT = 0x100, /* does nothing more than answer */
    DELAY_STAY = 0x101,  /* stays in SMM for `amount` ticks of the TSC */
    DELAY_TIMER = 0x102, /* runs the chipset's timer for `amount` SMIs; zero stops it */
};

#define DELAY_MAX_TICKS 4000000000U
#define DELAY_MAX_TIMER_SMIS 100000U
#define DELAY_TIMER_RATES 4U /* 1.5, 16, 32 and 64 ms */

struct delay_argument {
    uint32_t amount;
    uint32_t timer_rate;
};

struct delay_answer {
    uint32_t smis; /* that the handler has seen, from any source, this one included */
};

#endif
