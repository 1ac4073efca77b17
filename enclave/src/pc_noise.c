#include <stddef.h>

#include <enclave/keygen.h>

#if defined(__i386__) || defined(__x86_64__)

#include <cpuid.h>

/* The southbridge's NMI status register: every PC has it, and reading it changes nothing. */
#define NMI_STATUS_PORT 0x61

static bool read_rdrand(uint32_t *word)
{
    bool ready = false;

    __asm__ volatile("rdrand %0; setc %1" : "=r"(*word), "=qm"(ready) : : "cc");
    return ready;
}

/* With interrupts off, code that stays in the cache can take the same time on every pass. A read
 * from the southbridge crosses buses that run on other clocks. */
static uint32_t read_clock(void)
{
    uint32_t ticks = 0;

    __asm__ volatile("inb %1, %%al; rdtsc" : "=a"(ticks) : "N"(NMI_STATUS_PORT) : "edx");
    return ticks;
}

struct enclave_noise enclave_pc_noise(void)
{
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    bool has_rdrand = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_RDRND);

    return (struct enclave_noise){
        .read_rdrand = has_rdrand ? read_rdrand : NULL,
        .read_clock = read_clock,
    };
}

#endif
