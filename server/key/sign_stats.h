/* What a signer has been asked to sign, in what batches, and how long each call took. Every count
 * only grows, so that two readings give the largest and the longest between them. */
#ifndef KEY_SIGN_STATS_H
#define KEY_SIGN_STATS_H

#include <enclave/mailslot.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    TALLY_STEPS = 16,                 /* for each doubling of a call's length */
    TALLY_LENGTHS = 24 * TALLY_STEPS, /* which reach past two minutes */
};

struct tally {
    _Atomic uint64_t requests; /* the failed ones too, which the others leave out */
    _Atomic uint64_t signatures;
    _Atomic uint64_t of_size[MAILSLOT_MAX_DIGESTS];
    _Atomic uint64_t of_length[TALLY_LENGTHS];
};

void tally_answer(struct tally *tally, uint32_t signatures, int64_t nanoseconds);
void tally_add(struct tally *sum, const struct tally *part);

/* As members of a JSON object, each after a comma. */
void tally_print(FILE *stream, const struct tally *tally);

#endif
