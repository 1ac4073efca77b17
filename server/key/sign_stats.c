#include "key/sign_stats.h"

#include <inttypes.h>

/* In microseconds: each one up to 32, then every second up to 64, every fourth up to 128... */
static uint64_t length_at(unsigned place)
{
    if (place < TALLY_STEPS)
        return place + 1;
    return (uint64_t)(TALLY_STEPS + place % TALLY_STEPS + 1) << (place / TALLY_STEPS - 1);
}

static uint64_t size_at(unsigned place)
{
    return place + 1;
}

/* Rounds up, so that no call is made to look shorter than it was. */
static unsigned place_of_length(int64_t nanoseconds)
{
    uint64_t below = nanoseconds > 0 ? (uint64_t)(nanoseconds - 1) / 1000 : 0;
    unsigned place = 0;
    for (; below / TALLY_STEPS > 1; below /= 2)
        place += TALLY_STEPS;
    place += (unsigned)below;
    return place < TALLY_LENGTHS ? place : TALLY_LENGTHS - 1;
}

void tally_answer(struct tally *tally, uint32_t signatures, int64_t nanoseconds)
{
    tally->signatures += signatures;
    tally->of_size[signatures - 1]++;
    tally->of_length[place_of_length(nanoseconds)]++;
}

void tally_add(struct tally *sum, const struct tally *part)
{
    sum->requests += part->requests;
    sum->signatures += part->signatures;
    for (unsigned i = 0; i < MAILSLOT_MAX_DIGESTS; i++)
        sum->of_size[i] += part->of_size[i];
    for (unsigned i = 0; i < TALLY_LENGTHS; i++)
        sum->of_length[i] += part->of_length[i];
}

static void print_histogram(FILE *stream, const char *name, const char *name_of_greatest,
                            const _Atomic uint64_t *counts, unsigned places,
                            uint64_t (*value_at)(unsigned place))
{
    uint64_t greatest = 0;
    (void)fprintf(stream, ", \"%s\": {", name);
    for (unsigned place = 0; place < places; place++) {
        if (!counts[place])
            continue;
        const char *separator = greatest ? ", " : "";
        greatest = value_at(place);
        (void)fprintf(stream, "%s\"%" PRIu64 "\": %" PRIu64, separator, greatest, counts[place]);
    }
    (void)fprintf(stream, "}, \"%s\": %" PRIu64, name_of_greatest, greatest);
}

void tally_print(FILE *stream, const struct tally *tally)
{
    (void)fprintf(stream, ", \"signatures\": %" PRIu64 ", \"signer_requests\": %" PRIu64,
                  tally->signatures, tally->requests);
    print_histogram(stream, "batch_sizes", "largest_batch", tally->of_size, MAILSLOT_MAX_DIGESTS,
                    size_at);
    print_histogram(stream, "call_microseconds", "longest_call_microseconds", tally->of_length,
                    TALLY_LENGTHS, length_at);
}
