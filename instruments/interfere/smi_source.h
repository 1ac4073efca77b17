/* Where a window's SMIs come from. All go through the announced mailslot. */
#ifndef INTERFERE_SMI_SOURCE_H
#define INTERFERE_SMI_SOURCE_H

#include "interfere/spans.h"
#include "key/signer.h"

#include <enclave/delay.h>
#include <pthread.h>
#include <stdatomic.h>

enum source_kind {
    SOURCE_NONE,
    SOURCE_DELAY,
    SOURCE_SIGN,
    SOURCE_TIMER,
    SOURCE_SLICE,
};

struct source {
    struct signer signer;
    enum source_kind kind;
    unsigned core;
    unsigned stay_us;   /* of each SMI, where that is known beforehand */
    unsigned period_us; /* between bursts */
    unsigned burst;     /* SMIs, one straight after another */
    struct delay_argument argument;
    unsigned digests; /* in each SMI that signs, or the pages in each slice */

    pthread_t thread;
    int64_t began_ns;
    atomic_bool stopping;
    bool overran;
    char failure[256];
    int64_t billed_ns;
    struct spans smis;
};

/* False, with `*smis` negative, on firmware without the `delay` flavour. It takes an SMI. */
bool source_count(struct source *source, int64_t *smis);

bool source_start(struct source *source, int64_t began_ns);
bool source_stop(struct source *source);

#endif
