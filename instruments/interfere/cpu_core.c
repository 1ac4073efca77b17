#include "interfere/cpu_core.h"

#include "base/clock.h"
#include "base/fail.h"
#include "base/scope.h"

#include <cpuid.h>
#include <fcntl.h>
#include <sched.h>
#include <x86intrin.h>

enum {
    MSR_SMI_COUNT = 0x34,
    MSR_MPERF = 0xe7,
    CPUID_POWER = 6,
    CALIBRATION_NS = 20000000,
    CALIBRATION_TRIES = 5,
};

bool core_pin_thread(unsigned core)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    if (sched_setaffinity(0, sizeof cores, &cores) != 0)
        return fail_errno("cannot stay on core %u", core);
    return true;
}

static int64_t read_msr(unsigned core, unsigned number)
{
    char path[64];
    int64_t value = 0;
    (void)snprintf(path, sizeof path, "/dev/cpu/%u/msr", core);
    SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && pread(fd, &value, sizeof value, number) == sizeof value ? value : -1;
}

static bool has_mperf(void)
{
    unsigned unused = 0, features = 0;
    return __get_cpuid(CPUID_POWER, &unused, &unused, &features, &unused) && features & 1;
}

/* State 0 is a polling loop, and no C-state. */
static int64_t deepest_idle(unsigned core)
{
    int64_t found = -1;
    for (unsigned state = 1;; state++) {
        char path[96];
        char text[32] = "";
        (void)snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/cpuidle/state%u/time",
                       core, state);
        SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0 || read(fd, text, sizeof text - 1) <= 0)
            return found;
        found = strtoll(text, NULL, 10);
    }
}

struct core_totals core_read(unsigned core)
{
    return (struct core_totals){.smis = read_msr(core, MSR_SMI_COUNT),
                                .awake_ticks = has_mperf() ? read_msr(core, MSR_MPERF) : -1,
                                .deepest_idle = deepest_idle(core)};
}

/* Both clocks at once: the pair that an interruption has parted least. */
static int64_t read_together(uint64_t *ticks)
{
    int64_t best = 0;
    uint64_t closest = UINT64_MAX;
    for (int i = 0; i < CALIBRATION_TRIES; i++) {
        uint64_t before = __rdtsc();
        int64_t now = clock_ns();
        uint64_t apart = __rdtsc() - before;
        if (apart < closest) {
            closest = apart;
            best = now;
            *ticks = before;
        }
    }
    return best;
}

/* It spins, as a Core 2's TSC stops while it sleeps. */
double core_ticks_per_us(void)
{
    uint64_t first = 0, last = 0;
    int64_t began = read_together(&first);
    while (clock_ns() - began < CALIBRATION_NS)
        continue;
    int64_t ended = read_together(&last);
    return 1000.0 * (double)(last - first) / (double)(ended - began);
}
