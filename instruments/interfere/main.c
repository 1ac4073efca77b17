/* smmlab-interfere: one window of work on one core while SMIs arrive. It only counts and times. */
#include "base/clock.h"
#include "base/fail.h"
#include "base/flags.h"
#include "base/text.h"
#include "interfere/cpu_core.h"
#include "interfere/smi_source.h"
#include "interfere/workload.h"
#include "key/signer_identity.h"

#include <enclave/monitor.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    MAX_MS = 120000,
    MAX_SMIS = 400000,
    MAX_DELAY_US = 1000000,
    MAX_CORE = 1023,
    TIMER_SPARE_MS = 10000,
    EXIT_NO_FLAVOUR = 3,
};

static const char usage[] =
    "usage: smmlab-interfere --milliseconds N --workload idle|spin|sha512|disk|tcp|command\n"
    "         [--argument FOLDER|COMMAND] [--core N] [--source none|delay|sign|timer|slice]\n"
    "         [--source-core N] [--period-us N] [--burst N] [--amount US|DIGESTS|TIMER-RATE|PAGES]";

static struct source source;
static struct work work;

struct window {
    const struct workload *workload;
    unsigned milliseconds;
    unsigned core;
    unsigned amount;
    double ticks_per_us;
    bool has_flavour;
    bool counts_smis; /* whether MSR_SMI_COUNT moves; an emulator may read it as zero */
};

struct totals {
    int64_t handled;
    int64_t billed_ns;
    struct core_totals working;
    struct core_totals raising;
};

static bool parse_kind(const char *name)
{
    static const char *const names[] = {"none", "delay", "sign", "timer", "slice"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        source.kind = (enum source_kind)i;
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return fail("there is no source '%s'", name);
}

static bool parse(char **arguments, struct window *window)
{
    static const unsigned max_amount[] = {[SOURCE_DELAY] = MAX_DELAY_US,
                                          [SOURCE_SIGN] = MAILSLOT_MAX_DIGESTS,
                                          [SOURCE_TIMER] = DELAY_TIMER_RATES - 1,
                                          [SOURCE_SLICE] = MONITOR_MAX_SLICE};
    const char *length = NULL, *name = NULL, *core = "0", *kind = "none", *source_core = "0";
    const char *period = "1000000", *burst = "1", *amount = "0";
    work.argument = "";
    const struct flag flags[] = {{"--milliseconds", &length, true},
                                 {"--workload", &name, true},
                                 {"--argument", &work.argument, false},
                                 {"--core", &core, false},
                                 {"--source", &kind, false},
                                 {"--source-core", &source_core, false},
                                 {"--period-us", &period, false},
                                 {"--burst", &burst, false},
                                 {"--amount", &amount, false},
                                 {0}};
    GUARD(flags_parse(arguments, flags, usage));
    GUARD(parse_kind(kind));
    window->workload = workload_find(name);
    unsigned min_amount = source.kind == SOURCE_SIGN ? 1 : 0;
    GUARD(window->workload);
    GUARD(text_number("--milliseconds", length, 1, MAX_MS, &window->milliseconds));
    GUARD(text_number("--core", core, 0, MAX_CORE, &window->core));
    GUARD(text_number("--source-core", source_core, 0, MAX_CORE, &source.core));
    GUARD(text_number("--period-us", period, 200, MAX_MS * 1000, &source.period_us));
    GUARD(text_number("--burst", burst, 1, 100, &source.burst));
    return text_number("--amount", amount, min_amount, max_amount[source.kind], &window->amount);
}

static bool set_source(const struct window *window)
{
    source.digests = window->amount;
    /* Enough for a slow command, and no more, in case this process is killed. */
    unsigned timer_smis = (2 * window->milliseconds + TIMER_SPARE_MS) * 1000 / source.period_us;
    if (timer_smis > DELAY_MAX_TIMER_SMIS)
        timer_smis = DELAY_MAX_TIMER_SMIS;
    if (source.kind == SOURCE_TIMER)
        source.argument = (struct delay_argument){timer_smis, window->amount};
    if (source.kind != SOURCE_DELAY)
        return true;
    source.stay_us = window->amount;
    double ticks = window->amount * window->ticks_per_us;
    if (ticks > DELAY_MAX_TICKS)
        return fail("the firmware stays for at most %.0f us on this CPU",
                    DELAY_MAX_TICKS / window->ticks_per_us);
    source.argument.amount = (uint32_t)ticks;
    return true;
}

/* Keeps the mailslot to itself from here on, so that no server adds SMIs. */
static bool open_enclave(struct window *window)
{
    int64_t handled = 0;
    int64_t before = core_read(source.core).smis;
    GUARD(core_pin_thread(source.core));
    GUARD(signer_open(&source.signer, "smm", &(struct backend_options){.alone = true}));
    window->has_flavour = source_count(&source, &handled);
    window->counts_smis = core_read(source.core).smis > before;
    window->ticks_per_us = core_ticks_per_us();
    return window->has_flavour || source.signer.response.status == MAILSLOT_BAD_OPERATION;
}

static int64_t billed_ns(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID) +
           (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000000 +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000;
}

static void read_cores(const struct window *window, struct totals *totals)
{
    totals->working = core_read(window->core);
    totals->raising = core_read(source.core);
    if (!window->counts_smis)
        totals->raising.smis = -1;
}

static void print_rise(const char *name, int64_t before, int64_t after)
{
    if (before >= 0 && after >= before)
        printf(", \"%s\": %" PRId64, name, after - before);
}

static bool print(const struct window *window, int64_t began, int64_t ended,
                  const struct totals *before, const struct totals *after)
{
    struct signer *signer = &source.signer;
    GUARD(signer_call(signer, MAILSLOT_INFO, NULL));
    struct identity identity = identity_of(signer);
    printf("{\"wall_ns\": %" PRId64 ", \"done\": %" PRIu64 ", \"ticks_per_us\": %.3f, "
           "\"overran\": %s, \"source_billed_ns\": %" PRId64 ", \"signatures\": %" PRIu64
           ", \"signer_hash\": %s, \"signer_word_bits\": %s",
           ended - began, work.done, window->ticks_per_us, source.overran ? "true" : "false",
           source.billed_ns, signer->response.info.signatures - signer->info.signatures,
           identity.hash, identity.word_bits);
    /* Without the SMIs that read the count, and start and stop the timer. */
    print_rise("handled", before->handled, after->handled - (source.kind == SOURCE_TIMER ? 3 : 1));
    print_rise("cpu_counted", before->raising.smis, after->raising.smis);
    print_rise("billed_ns", before->billed_ns, after->billed_ns);
    print_rise("awake_ticks", before->working.awake_ticks, after->working.awake_ticks);
    print_rise("deepest_idle_us", before->working.deepest_idle, after->working.deepest_idle);
    spans_print("smis", &source.smis, began);
    spans_print("gaps", &work.gaps, began);
    printf("}\n");
    return text_flush_stdout();
}

static bool measure(const struct window *window)
{
    const struct workload *workload = window->workload;
    struct totals before = {.handled = -1}, after = {.handled = -1};
    GUARD(set_source(window));
    GUARD(spans_reserve(&source.smis, MAX_SMIS));
    GUARD(core_pin_thread(window->core));
    if (workload->prepare)
        GUARD(workload->prepare(&work));
    if (window->has_flavour)
        GUARD(source_count(&source, &before.handled));
    read_cores(window, &before);
    before.billed_ns = billed_ns();
    int64_t began = clock_ns(), ended = began;
    work.until_ns = began + (int64_t)window->milliseconds * 1000000;
    GUARD(source_start(&source, began));
    bool worked = true;
    for (; worked && ended < work.until_ns; ended = clock_ns())
        worked = workload->step(&work);
    after.billed_ns = billed_ns();
    GUARD(source_stop(&source));
    GUARD(worked);
    read_cores(window, &after);
    if (window->has_flavour)
        GUARD(source_count(&source, &after.handled));
    return print(window, began, ended, &before, &after);
}

int main(int count, char **arguments)
{
    (void)count;
    struct window window = {0};
    if (!parse(arguments + 1, &window) || !open_enclave(&window))
        return fail_report(EXIT_CANNOT_START);
    if (!window.has_flavour && (source.kind == SOURCE_DELAY || source.kind == SOURCE_TIMER)) {
        fail("this firmware is not of the flavour delay");
        return fail_report(EXIT_NO_FLAVOUR);
    }
    return measure(&window) ? EXIT_SUCCESS : fail_report(EXIT_CANNOT_START);
}
