/* smmlab-monitor: gives the integrity monitor its slices, and fetches its verdicts. */
#include "base/clock.h"
#include "base/confine.h"
#include "base/fail.h"
#include "base/flags.h"
#include "base/service.h"
#include "base/text.h"
#include "monitor/calls.h"

#include <enclave/enclave.h>
#include <err.h>
#include <inttypes.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MAX_INTERVAL_US = 1000000,
    /* For the kernel to finish a patch that a slice has found half done. */
    PATCHING_NS = 20000000,
    STALLED_AFTER_MS = 10000,
    LOOK_AGAIN_US = 100000,
};

static const char usage[] =
    "usage: smmlab-monitor run --slice PAGES --interval-us N [--user NAME]\n"
    "       smmlab-monitor verdict --slice PAGES NONCE\n"
    "       smmlab-monitor status";

static struct signer signer;

static void sleep_until(int64_t due_ns)
{
    const struct timespec due = {due_ns / 1000000000, due_ns % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

/* Other callers may keep the mailslot for a while, so a failure is only logged. */
static _Noreturn void keep_schedule(uint32_t slice, int64_t interval_ns)
{
    struct monitor_progress progress = {0};
    bool was_failing = false;
    for (int64_t due = clock_ns();; sleep_until(due)) {
        const struct monitor_progress before = progress;
        const bool is_failing = !monitor_slice(&signer, slice, &progress);
        if (is_failing && !was_failing)
            warnx("%s", fail_message());
        was_failing = is_failing;
        if (progress.changed_pages > before.changed_pages)
            warnx("pages of the kernel have changed: %" PRIu32, progress.changed_pages);
        /* It never makes up for lost time, and leaves the others a turn. */
        const int64_t pause = progress.checked == before.checked ? PATCHING_NS : interval_ns / 4;
        const int64_t earliest = clock_ns() + pause;
        due = MAX(due + interval_ns, earliest);
    }
}

static bool run_schedule(char **arguments)
{
    const char *pages = NULL, *interval = NULL, *user = NULL;
    const struct flag flags[] = {{"--slice", &pages, true},
                                 {"--interval-us", &interval, true},
                                 {"--user", &user, false},
                                 {0}};
    unsigned slice = 0, interval_us = 0;
    GUARD(flags_parse(arguments, flags, usage));
    GUARD(text_number("--slice", pages, 1, MONITOR_MAX_SLICE, &slice));
    GUARD(text_number("--interval-us", interval, 1, MAX_INTERVAL_US, &interval_us));
    GUARD(monitor_open(&signer));
    GUARD(monitor_enrol(&signer, slice));
    GUARD(service_prepare_notify());
    GUARD(service_drop_privileges(user, "daemon"));
    confine_allow_libraries();
    CONFINE_ALLOW(SYSTEM_CALL(clock_nanosleep));
    GUARD(confine_system_calls());
    GUARD(service_notify_ready());
    keep_schedule(slice, (int64_t)interval_us * 1000);
}

/* Whether something else gives the monitor slices. */
static bool watch_progress(bool *is_moving)
{
    struct monitor_progress first, now;
    const int64_t deadline = clock_ms() + STALLED_AFTER_MS;
    GUARD(monitor_slice(&signer, 0, &first));
    do {
        usleep(LOOK_AGAIN_US);
        GUARD(monitor_slice(&signer, 0, &now));
        *is_moving = now.checked != first.checked;
    } while (!*is_moving && clock_ms() < deadline);
    return true;
}

/* The schedule could take minutes over it, so this adds slices of the same size. */
static bool make_one_pass(uint32_t slice, const struct monitor_progress *from)
{
    struct monitor_progress progress = *from;
    while (progress.checked - from->checked < from->pages) {
        const uint64_t before = progress.checked;
        GUARD(monitor_slice(&signer, slice, &progress));
        /* For as long again, so that the servers get the mailslot too. */
        sleep_until(clock_ns() +
                    (progress.checked == before ? PATCHING_NS : signer.backend->call_ns()));
    }
    return true;
}

static bool run_verdict(char **arguments)
{
    const char *pages = NULL, *text = NULL;
    const struct flag flags[] = {{"--slice", &pages, true}, {"NONCE", &text, true}, {0}};
    uint8_t nonce[MONITOR_NONCE_SIZE];
    size_t size = 0;
    unsigned slice = 0;
    bool is_moving = false;
    struct monitor_verdict verdict;
    char hex[HEX_SIZE(sizeof verdict)];
    GUARD(flags_parse(arguments, flags, usage));
    GUARD(text_number("--slice", pages, 1, MONITOR_MAX_SLICE, &slice));
    if (!OPENSSL_hexstr2buf_ex(nonce, sizeof nonce, &size, text, '\0') || size != sizeof nonce)
        return fail("the nonce must be %zu bytes in hexadecimal", sizeof nonce);
    GUARD(monitor_open(&signer));
    GUARD(monitor_verdict(&signer, nonce, &verdict));
    if (verdict.statement.progress.state == MONITOR_WATCHING) {
        GUARD(watch_progress(&is_moving));
        GUARD(make_one_pass(slice, &verdict.statement.progress));
        GUARD(monitor_verdict(&signer, nonce, &verdict));
    }
    text_hex(hex, (const uint8_t *)&verdict, sizeof verdict);
    printf("{\"has_slices\": %s, \"verdict\": \"%s\"}\n", is_moving ? "true" : "false", hex);
    return true;
}

static bool run_status(char **arguments)
{
    struct monitor_progress now;
    char key[HEX_SIZE(MAILSLOT_PUBLIC_KEY_SIZE)];
    GUARD(flags_parse(arguments, &(struct flag){0}, usage));
    GUARD(monitor_open(&signer));
    GUARD(monitor_slice(&signer, 0, &now));
    text_hex(key, (const uint8_t *)signer.response.signatures + sizeof now,
             MAILSLOT_PUBLIC_KEY_SIZE);
    printf("{\"public_key\": \"%s\", \"enrolled\": %s, \"pages\": %" PRIu32
           ", \"checked\": %" PRIu64 ", \"changed_pages\": %" PRIu32 ", \"refusal\": \"%s\"}\n",
           key, now.state == MONITOR_WATCHING ? "true" : "false", now.pages, now.checked,
           now.changed_pages, now.signing == MAILSLOT_OK ? "" : enclave_status_text(now.signing));
    return true;
}

static bool run(char **arguments)
{
    if (!arguments[0])
        return fail("expected a command\n%s", usage);
    if (strcmp(arguments[0], "run") == 0)
        return run_schedule(arguments + 1);
    if (strcmp(arguments[0], "verdict") == 0)
        return run_verdict(arguments + 1);
    if (strcmp(arguments[0], "status") == 0)
        return run_status(arguments + 1);
    return flags_parse(arguments, &(struct flag){0}, usage);
}

int main(int count, char **arguments)
{
    (void)count;
    return run(arguments + 1) && text_flush_stdout() ? EXIT_SUCCESS
                                                     : fail_report(EXIT_CANNOT_START);
}
