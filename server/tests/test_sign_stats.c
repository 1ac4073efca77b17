/* The histograms, as they are printed. */
#include "key/sign_stats.h"
#include "tests/check.h"

static char text[16384];

static void print(const struct sign_stats *stats)
{
    FILE *stream = fmemopen(text, sizeof text, "w");
    sign_stats_print(stream, stats);
    CHECK(fclose(stream) == 0);
}

static int64_t printed_ns(int64_t nanoseconds)
{
    struct sign_stats stats = {0};
    sign_stats_record(&stats, 1, nanoseconds);
    print(&stats);
    return 1000 * strtoll(strrchr(text, ' '), NULL, 10);
}

static void test_a_length_is_rounded_up_by_a_sixteenth_at_most(void)
{
    for (int64_t length = 1; length < 100000000000; length += 1 + length / 97) {
        int64_t shown = printed_ns(length);
        CHECK(shown >= length && (shown - length < 1000 || shown - length <= length / 16));
        CHECK(printed_ns(shown) == shown && printed_ns(shown + 1) > shown);
    }
    CHECK(printed_ns(0) == 1000 && printed_ns(INT64_MAX) > 120000000000);
}

static void test_workers_add_up(void)
{
    struct sign_stats first = {.requests = 2};
    struct sign_stats second = {.requests = 2};
    sign_stats_record(&first, 1, 448000);
    sign_stats_record(&first, MAILSLOT_MAX_DIGESTS, 448001);
    sign_stats_record(&second, 1, 440000);
    sign_stats_add(&first, &second);
    print(&first);
    CHECK(strcmp(text, ", \"signatures\": 34, \"signer_requests\": 4"
                       ", \"batch_sizes\": {\"1\": 2, \"32\": 1}, \"largest_batch\": 32"
                       ", \"call_microseconds\": {\"448\": 2, \"464\": 1}"
                       ", \"longest_call_microseconds\": 464") == 0);
}

int main(void)
{
    test_a_length_is_rounded_up_by_a_sixteenth_at_most();
    test_workers_add_up();
    return EXIT_SUCCESS;
}
