#include "key/sign_stats.h"

#include <inttypes.h>

/* In microseconds: each one up to 32, then every second up to 64, every fourth up to 128... */
static uint64_t length_at(unsigned place)
{
    if (place < SIGN_STATS_STEPS)
        return place + 1;
    return (uint64_t)(SIGN_STATS_STEPS + place % SIGN_STATS_STEPS + 1)
           << (place / SIGN_STATS_STEPS - 1);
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
    for (; below / SIGN_STATS_STEPS > 1; below /= 2)
        place += SIGN_STATS_STEPS;
    place += (unsigned)below;
    return place < SIGN_STATS_LENGTHS ? place : SIGN_STATS_LENGTHS - 1;
}

void sign_stats_record(struct sign_stats *stats, uint32_t signatures, int64_t nanoseconds)
{
    stats->signatures += signatures;
    if (signatures >= 1 && signatures <= MAILSLOT_MAX_DIGESTS)
        stats->of_size[signatures - 1]++;
    stats->of_length[place_of_length(nanoseconds)]++;
}

void sign_stats_add(struct sign_stats *sum, const struct sign_stats *part)
{
    sum->requests += part->requests;
    sum->signatures += part->signatures;
    for (unsigned i = 0; i < MAILSLOT_MAX_DIGESTS; i++)
        sum->of_size[i] += part->of_size[i];
    for (unsigned i = 0; i < SIGN_STATS_LENGTHS; i++)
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

void sign_stats_print(FILE *stream, const struct sign_stats *stats)
{
    (void)fprintf(stream, ", \"signatures\": %" PRIu64 ", \"signer_requests\": %" PRIu64,
                  stats->signatures, stats->requests);
    print_histogram(stream, "batch_sizes", "largest_batch", stats->of_size, MAILSLOT_MAX_DIGESTS,
                    size_at);
    print_histogram(stream, "call_microseconds", "longest_call_microseconds", stats->of_length,
                    SIGN_STATS_LENGTHS, length_at);
}
