/* What a signer has been asked to sign, in what batches, and how long each call took. Every count
 * only grows, so that two readings give the largest and the longest between them. */
#ifndef KEY_SIGN_STATS_H
#define KEY_SIGN_STATS_H

#include <enclave/mailslot.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    SIGN_STATS_STEPS = 16,                      /* for each doubling of a call's length */
    SIGN_STATS_LENGTHS = 24 * SIGN_STATS_STEPS, /* which reach past two minutes */
};

struct sign_stats {
    _Atomic uint64_t requests; /* the failed ones too, which the others leave out */
    _Atomic uint64_t signatures;
    _Atomic uint64_t of_size[MAILSLOT_MAX_DIGESTS];
    _Atomic uint64_t of_length[SIGN_STATS_LENGTHS];
};

void sign_stats_record(struct sign_stats *stats, uint32_t signatures, int64_t nanoseconds);
void sign_stats_add(struct sign_stats *sum, const struct sign_stats *part);

/* As members of a JSON object, each after a comma. */
void sign_stats_print(FILE *stream, const struct sign_stats *stats);

#endif
