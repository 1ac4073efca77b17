#include <string.h>

#include <enclave/keygen.h>

#include "support.h"

static uint32_t ticks;
static uint32_t reads;

static uint32_t noisy_clock(void)
{
    return ticks += 1000 + seeded_word() % 4;
}

static uint32_t stopped_clock(void)
{
    return 7;
}

static uint32_t steady_clock(void)
{
    return ticks += 1000;
}

static uint32_t exact_clock(void)
{
    return 100000 * reads++;
}

static uint32_t cycling_clock(void)
{
    return ticks += 1000 + reads++ % 64;
}

static uint32_t coarse_clock(void)
{
    return reads++ / 100;
}

/* A read takes four steps of this clock, give or take a twentieth of one. */
static uint32_t clock_coarser_than_its_jitter(void)
{
    static uint64_t thousandths;

    thousandths += 3950 + seeded_word() % 101;
    return (uint32_t)(thousandths / 1000);
}

static uint32_t clock_that_sticks_later(void)
{
    return reads++ < 8000 ? noisy_clock() : steady_clock();
}

static bool good_rdrand(uint32_t *word)
{
    *word = seeded_word();
    return true;
}

static bool busy_rdrand(uint32_t *word)
{
    return ++reads % 10 == 0 && good_rdrand(word);
}

static bool counting_rdrand(uint32_t *word)
{
    *word = reads++;
    return true;
}

static bool stuck_rdrand(uint32_t *word)
{
    *word = UINT32_MAX;
    return true;
}

static bool failing_rdrand(uint32_t *word)
{
    *word = seeded_word();
    return false;
}

/* Returns the sources that `info` reports, having checked that a key exists only with one. */
static uint32_t sources_of_new_key(bool (*rdrand)(uint32_t *), uint32_t (*read_clock)(void))
{
    const struct enclave_noise noise = {.read_rdrand = rdrand, .read_clock = read_clock};

    reads = 0;
    enum mailslot_status status = enclave_generate_key(&noise);
    struct mailslot_info info = ask(MAILSLOT_INFO, 0).info;
    CHECK(status == (info.entropy_sources ? MAILSLOT_OK : MAILSLOT_NO_ENTROPY));
    CHECK(info.key_status == status);

    struct mailslot_request request = make_request(MAILSLOT_SIGN, 1);
    struct mailslot_response response = answer(&request);
    CHECK(response.status == status);
    if (status == MAILSLOT_OK)
        CHECK(openssl_verifies(request.digests[0], response.signatures[0]));
    return info.entropy_sources;
}

static void reports_the_healthy_sources(void)
{
    CHECK(sources_of_new_key(good_rdrand, noisy_clock) ==
          (MAILSLOT_ENTROPY_RDRAND | MAILSLOT_ENTROPY_JITTER));
    CHECK(sources_of_new_key(NULL, noisy_clock) == MAILSLOT_ENTROPY_JITTER);
    CHECK(sources_of_new_key(NULL, clock_coarser_than_its_jitter) == MAILSLOT_ENTROPY_JITTER);
    CHECK(sources_of_new_key(stuck_rdrand, noisy_clock) == MAILSLOT_ENTROPY_JITTER);
    CHECK(sources_of_new_key(good_rdrand, steady_clock) == MAILSLOT_ENTROPY_RDRAND);
    CHECK(sources_of_new_key(busy_rdrand, steady_clock) == MAILSLOT_ENTROPY_RDRAND);
}

static void bad_sources_leave_no_key(void)
{
    load_seeded_key();
    CHECK(sources_of_new_key(NULL, stopped_clock) == 0);
    CHECK(sources_of_new_key(NULL, steady_clock) == 0);
    CHECK(sources_of_new_key(NULL, cycling_clock) == 0);
    CHECK(sources_of_new_key(NULL, coarse_clock) == 0);
    CHECK(sources_of_new_key(NULL, clock_that_sticks_later) == 0);
    CHECK(sources_of_new_key(stuck_rdrand, steady_clock) == 0);
    CHECK(sources_of_new_key(failing_rdrand, steady_clock) == 0);
}

static bool two_new_keys_differ(bool (*rdrand)(uint32_t *), uint32_t (*read_clock)(void))
{
    CHECK(sources_of_new_key(rdrand, read_clock) != 0);
    struct mailslot_response first = ask(MAILSLOT_PUBLIC_KEY, 0);
    CHECK(sources_of_new_key(rdrand, read_clock) != 0);
    struct mailslot_response second = ask(MAILSLOT_PUBLIC_KEY, 0);

    return memcmp(first.public_key, second.public_key, sizeof(first.public_key)) != 0;
}

static void each_source_reaches_the_key(void)
{
    CHECK(two_new_keys_differ(good_rdrand, stopped_clock));
    CHECK(two_new_keys_differ(NULL, noisy_clock));
}

static struct mailslot_response key_generated_with(uint8_t last_extra_byte)
{
    struct enclave_noise noise = {.read_rdrand = counting_rdrand, .read_clock = exact_clock};

    noise.extra[sizeof(noise.extra) - 1] = last_extra_byte;
    reads = 0;
    CHECK(enclave_generate_key(&noise) == MAILSLOT_OK);
    return ask(MAILSLOT_PUBLIC_KEY, 0);
}

static void extra_bytes_reach_the_key_but_are_no_source(void)
{
    const struct mailslot_response one = key_generated_with(1);
    const struct mailslot_response same = key_generated_with(1);
    const struct mailslot_response other = key_generated_with(2);
    const struct enclave_noise alone = {.read_clock = steady_clock, .extra = {1, 2, 3}};

    CHECK(memcmp(one.public_key, same.public_key, sizeof(one.public_key)) == 0);
    CHECK(memcmp(one.public_key, other.public_key, sizeof(one.public_key)) != 0);
    CHECK(enclave_generate_key(&alone) == MAILSLOT_NO_ENTROPY);
}

static struct mailslot_response first_signature_of_a_boot(void)
{
    static const uint8_t scalar[ENCLAVE_SCALAR_SIZE] = {1, 2, 3};
    const struct enclave_noise noise = {.read_rdrand = good_rdrand, .read_clock = stopped_clock};
    struct mailslot_request request = make_request(MAILSLOT_SIGN, 1);

    CHECK(enclave_load_key(scalar) == MAILSLOT_OK);
    const struct mailslot_response loaded = ask(MAILSLOT_PUBLIC_KEY, 0);
    CHECK(enclave_keep_lasting_key(&noise, scalar) == MAILSLOT_OK);
    const struct mailslot_response kept = ask(MAILSLOT_PUBLIC_KEY, 0);
    CHECK(memcmp(loaded.public_key, kept.public_key, sizeof(kept.public_key)) == 0);

    memset(request.digests[0], 7, MAILSLOT_DIGEST_SIZE);
    const struct mailslot_response response = answer(&request);
    CHECK(openssl_verifies(request.digests[0], response.signatures[0]));
    CHECK(ask(MAILSLOT_INFO, 0).info.signatures == 1);
    return response;
}

static void a_lasting_key_has_other_nonces_in_each_boot(void)
{
    const struct mailslot_response one = first_signature_of_a_boot();
    const struct mailslot_response other = first_signature_of_a_boot();
    const struct enclave_noise silence = {.read_clock = steady_clock};

    CHECK(memcmp(one.signatures[0], other.signatures[0], MAILSLOT_SIGNATURE_SIZE / 2) != 0);
    CHECK(enclave_keep_lasting_key(&silence, one.signatures[0]) == MAILSLOT_NO_ENTROPY);
}

int main(void)
{
    RUN(reports_the_healthy_sources);
    RUN(bad_sources_leave_no_key);
    RUN(each_source_reaches_the_key);
    RUN(extra_bytes_reach_the_key_but_are_no_source);
    RUN(a_lasting_key_has_other_nonces_in_each_boot);
    return 0;
}
