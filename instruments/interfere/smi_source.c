#include "interfere/smi_source.h"

#include "base/clock.h"
#include "base/fail.h"
#include "interfere/cpu_core.h"
#include "monitor/calls.h"

#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

enum {
    PRIORITY = 90,
    MAX_LAG_NS = 1000000000,
};

static sem_t stop;

static bool call_delay_operation(struct source *source, enum delay_operation operation,
                                 struct delay_argument argument)
{
    memcpy(source->signer.request.digests[0], &argument, sizeof argument);
    return signer_call(&source->signer, operation, NULL);
}

bool source_count(struct source *source, int64_t *smis)
{
    struct delay_answer answer;
    *smis = -1;
    GUARD(call_delay_operation(source, DELAY_COUNT, (struct delay_argument){0}));
    memcpy(&answer, source->signer.response.signatures, sizeof answer);
    *smis = answer.smis;
    return true;
}

static bool raise_one(struct source *source)
{
    struct signer *signer = &source->signer;
    if (source->kind == SOURCE_SIGN)
        GUARD(signer_call_many(signer, MAILSLOT_SIGN, source->digests));
    else if (source->kind == SOURCE_SLICE)
        GUARD(monitor_slice(signer, source->digests, &(struct monitor_progress){0}));
    else
        GUARD(call_delay_operation(source, DELAY_STAY, source->argument));
    int64_t length = signer->backend->call_ns();
    if (!spans_add(&source->smis, clock_ns() - length, length))
        return fail("too many SMIs");
    return true;
}

/* False once it is told to stop. */
static bool wait_until(struct source *source, int64_t due)
{
    struct timespec when = {.tv_sec = due / 1000000000, .tv_nsec = due % 1000000000};
    while (sem_clockwait(&stop, CLOCK_MONOTONIC, &when) && errno == EINTR)
        continue;
    return !source->stopping;
}

static bool keep_schedule(struct source *source)
{
    int64_t period = (int64_t)source->period_us * 1000;
    GUARD(core_pin_thread(source->core));
    /* In the middle of its period, so that a window of whole periods holds whole bursts. */
    int64_t lead = (period - (int64_t)source->stay_us * source->burst * 1000) / 2;
    for (int64_t due = source->began_ns + lead; wait_until(source, due); due += period) {
        /* At its priority, a thread that never catches up would starve the core for good. */
        source->overran = clock_ns() - due > MAX_LAG_NS;
        if (source->overran)
            break;
        for (unsigned i = 0; i < source->burst; i++)
            GUARD(raise_one(source));
    }
    return true;
}

static void *run(void *argument)
{
    struct source *source = argument;
    if (!keep_schedule(source))
        (void)snprintf(source->failure, sizeof source->failure, "%s", fail_message());
    source->billed_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

bool source_start(struct source *source, int64_t began_ns)
{
    if (source->kind == SOURCE_NONE)
        return true;
    if (source->kind == SOURCE_TIMER)
        return call_delay_operation(source, DELAY_TIMER, source->argument);
    source->began_ns = began_ns;
    sem_init(&stop, 0, 0);
    /* An SMI waits for nobody, so neither may the thread that stands for one. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
    pthread_attr_setschedparam(&attributes, &(struct sched_param){.sched_priority = PRIORITY});
    int error = pthread_create(&source->thread, &attributes, run, source);
    pthread_attr_destroy(&attributes);
    errno = error;
    if (error)
        return fail_errno("cannot start a real-time thread");
    return true;
}

bool source_stop(struct source *source)
{
    if (source->kind == SOURCE_NONE)
        return true;
    if (source->kind == SOURCE_TIMER)
        return call_delay_operation(source, DELAY_TIMER, (struct delay_argument){0});
    source->stopping = true;
    sem_post(&stop);
    pthread_join(source->thread, NULL);
    if (source->failure[0])
        return fail("%s", source->failure);
    return true;
}
