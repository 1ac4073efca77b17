/* smmlab-transitions: times one kind of call in a batch, and then call by call with the TSC. */
#include "base/clock.h"
#include "base/fail.h"
#include "base/flags.h"
#include "base/text.h"
#include "interfere/cpu_core.h"
#include "key/p256.h"
#include "key/signer_identity.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

enum {
    MAX_CALLS = 1000000,
    OVERHEAD_CALLS = 1001,
};

static const char usage[] = "usage: smmlab-transitions --operation getpid|open-close|nop|sign "
                            "--calls N [--mode MODE] [--key KEY]";

typedef bool operation(void);

static struct signer signer;
static uint8_t digest[MAILSLOT_DIGEST_SIZE];
static uint64_t ticks[MAX_CALLS + 1];

static bool call_nothing(void)
{
    return true;
}

/* By number, so that no library can answer from a cache. */
static bool call_getpid(void)
{
    if (syscall(SYS_getpid) <= 0)
        return fail_errno("getpid failed");
    return true;
}

static bool call_open_close(void)
{
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || close(fd) != 0)
        return fail_errno("cannot open /dev/null");
    return true;
}

static bool call_nop(void)
{
    return signer_call(&signer, MAILSLOT_NOP, NULL);
}

static bool call_sign(void)
{
    static uint64_t calls;
    calls++;
    memcpy(digest, &calls, sizeof calls);
    return signer_call(&signer, MAILSLOT_SIGN, digest);
}

/* A Core 2 has no RDTSCP. */
static uint64_t read_ticks(void)
{
    _mm_lfence();
    return __rdtsc();
}

static int compare_ticks(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    if (a == b)
        return 0;
    return a < b ? -1 : 1;
}

/* Leaves each call's ticks in `ticks`, least first. */
static bool time_each(operation *call, unsigned calls)
{
    /* Otherwise each new page would fault within a call's time. */
    memset(ticks, 1, (calls + 1) * sizeof *ticks);
    for (unsigned i = 0; i < calls; i++) {
        ticks[i] = read_ticks();
        GUARD(call());
    }
    ticks[calls] = read_ticks();
    for (unsigned i = 0; i < calls; i++)
        ticks[i] = ticks[i + 1] - ticks[i];
    qsort(ticks, calls, sizeof *ticks, compare_ticks);
    return true;
}

/* Between neighbours, as in the paper's tables. */
static double quartile(unsigned calls, unsigned quarters)
{
    unsigned place = (calls - 1) * quarters;
    uint64_t below = ticks[place / 4];
    uint64_t above = ticks[(place + 3) / 4];
    return (double)below + (double)(above - below) * (place % 4) / 4;
}

static bool last_signature_verifies(void)
{
    uint8_t der[P256_DER_SIGNATURE_MAX];
    size_t size = 0;
    if (!p256_signature_to_der(signer.response.signatures[0], der, &size) ||
        !p256_verify(signer.public_key, digest, der, size))
        return fail("the last signature does not verify");
    return true;
}

static bool print_signer(void)
{
    GUARD(signer_call(&signer, MAILSLOT_INFO, NULL));
    struct identity identity = identity_of(&signer);
    printf(", \"signatures\": %" PRIu64 ", \"signer_hash\": %s, \"signer_word_bits\": %s, "
           "\"built_signer_hash\": \"%s\"",
           signer.response.info.signatures - signer.info.signatures, identity.hash,
           identity.word_bits, BUILT_SIGNER_HASH);
    return true;
}

/* No-ops that tell instruments/counter where to start and stop. It looks at the first instruction
 * of a block, and must find it within one page. */
__attribute__((naked, noinline, aligned(16))) static void mark_start(void)
{
    __asm__(".byte 0x0f, 0x1f, 0x80, 'S', 'M', 'L', 1; ret");
}

__attribute__((naked, noinline, aligned(16))) static void mark_stop(void)
{
    __asm__(".byte 0x0f, 0x1f, 0x80, 'S', 'M', 'L', 0; ret");
}

static bool call_batch(operation *call, unsigned calls)
{
    unsigned done = 0;
    mark_start();
    while (done < calls && call())
        done++;
    mark_stop();
    return done == calls;
}

static bool measure(operation *call, unsigned calls)
{
    /* Cores need not agree on the TSC. */
    GUARD(core_pin_thread((unsigned)sched_getcpu()));
    GUARD(call());
    GUARD(time_each(call_nothing, OVERHEAD_CALLS));
    uint64_t overhead = ticks[OVERHEAD_CALLS / 2];
    int64_t began = clock_ns();
    uint64_t first_tick = read_ticks();
    GUARD(call_batch(call, calls));
    uint64_t batch_ticks = read_ticks() - first_tick;
    double batch_seconds = (double)(clock_ns() - began) / 1e9;
    GUARD(time_each(call, calls));
    if (call == call_sign)
        GUARD(last_signature_verifies());
    printf("{\"calls\": %u, \"batch_seconds\": %.9f, \"batch_ticks\": %" PRIu64
           ", \"overhead_ticks\": %" PRIu64 ", \"quartiles\": [",
           calls, batch_seconds, batch_ticks, overhead);
    for (unsigned quarters = 0; quarters <= 4; quarters++)
        printf("%s%.2f", quarters ? ", " : "", quartile(calls, quarters));
    printf("]");
    if (signer.backend)
        GUARD(print_signer());
    printf("}\n");
    return text_flush_stdout();
}

static bool run(char **arguments)
{
    static const struct {
        const char *name;
        operation *call;
        bool needs_mode;
    } known[] = {{"getpid", call_getpid, false},
                 {"open-close", call_open_close, false},
                 {"nop", call_nop, true},
                 {"sign", call_sign, true}};
    const char *name = NULL;
    const char *count = NULL;
    const char *mode = NULL;
    struct backend_options options = {.alone = true};
    const struct flag flags[] = {{"--operation", &name, true},
                                 {"--calls", &count, true},
                                 {"--mode", &mode, false},
                                 {"--key", &options.key, false},
                                 {0}};
    unsigned calls = 0;
    GUARD(flags_parse(arguments, flags, usage));
    GUARD(text_number("--calls", count, 1, MAX_CALLS, &calls));
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(name, known[i].name) != 0)
            continue;
        if (known[i].needs_mode && !mode)
            return fail("--operation %s needs --mode", name);
        if (known[i].needs_mode)
            GUARD(signer_open(&signer, mode, &options));
        return measure(known[i].call, calls);
    }
    return fail("there is no operation '%s'\n%s", name, usage);
}

int main(int count, char **arguments)
{
    (void)count;
    bool done = run(arguments + 1);
    signer_close(&signer);
    return done ? EXIT_SUCCESS : fail_report(EXIT_CANNOT_START);
}
