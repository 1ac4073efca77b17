/* One core: staying on it, and what the CPU and the kernel have counted for it. */
#ifndef INTERFERE_CPU_CORE_H
#define INTERFERE_CPU_CORE_H

#include <stdbool.h>
#include <stdint.h>

/* Each is negative where the host does not report it. */
struct core_totals {
    int64_t smis;         /* MSR_SMI_COUNT, which a Core 2 lacks */
    int64_t awake_ticks;  /* MPERF: at the TSC's rate, but only in C0 */
    int64_t deepest_idle; /* microseconds in the kernel's deepest C-state */
};

bool core_pin_thread(unsigned core);
struct core_totals core_read(unsigned core);

/* Of the TSC, for a microsecond. */
double core_ticks_per_us(void);

#endif
