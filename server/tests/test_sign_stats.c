/* The histograms, as they are printed. */
#include "key/sign_stats.h"
#include "tests/check.h"

static char text[16384];

static void print(const struct tally *tally)
{
    FILE *stream = fmemopen(text, sizeof text, "w");
    tally_print(stream, tally);
    CHECK(fclose(stream) == 0);
}

static int64_t printed_ns(int64_t nanoseconds)
{
    struct tally tally = {0};
    tally_answer(&tally, 1, nanoseconds);
    print(&tally);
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
    struct tally first = {.requests = 2};
    struct tally second = {.requests = 2};
    tally_answer(&first, 1, 448000);
    tally_answer(&first, MAILSLOT_MAX_DIGESTS, 448001);
    tally_answer(&second, 1, 440000);
    tally_add(&first, &second);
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
