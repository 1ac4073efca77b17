/* Everything read goes into one hash. The health tests decide only whether a source counts. */
#include "entropy.h"

#include <bearssl.h>

#include "jitter_health.h"

#define RDRAND_WORDS 32
#define RDRAND_TRIES 10 /* Intel's advice for a generator that is busy */

#define WINDOWS_NEEDED 32 /* each is credited with 8 bits */
/* These three keep a clock that never passes from holding up the boot. */
#define MAX_FAILED_WINDOWS 64
#define MAX_READS_A_SAMPLE 2048
#define LONG_SAMPLE_TICKS 100000

static bool draw_word(const struct enclave_noise *noise, uint32_t *word)
{
    for (int attempt = 0; attempt < RDRAND_TRIES; attempt++) {
        if (noise->read_rdrand(word))
            return true;
    }
    return false;
}

static bool gather_rdrand(const struct enclave_noise *noise, br_sha256_context *pool)
{
    uint32_t words[RDRAND_WORDS];
    bool repeated = false;

    if (!noise->read_rdrand)
        return false;
    for (size_t i = 0; i < RDRAND_WORDS; i++) {
        if (!draw_word(noise, &words[i]))
            return false;
        /* Some CPUs report success and return one value for ever. */
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (words[earlier] == words[i])
                repeated = true;
        }
    }
    br_sha256_update(pool, words, sizeof(words));
    return !repeated;
}

static uint32_t shortest(const uint32_t durations[JITTER_WINDOW])
{
    uint32_t found = UINT32_MAX;

    for (size_t i = 0; i < JITTER_WINDOW; i++) {
        if (durations[i] < found)
            found = durations[i];
    }
    return found;
}

static bool gather_jitter(const struct enclave_noise *noise, br_sha256_context *pool)
{
    uint32_t durations[JITTER_WINDOW];
    int healthy = 0;
    int failed = 0;
    int reads = 1;

    while (healthy < WINDOWS_NEEDED && failed < MAX_FAILED_WINDOWS) {
        uint32_t before = noise->read_clock();

        /* Every step does the same work: work that varied would pass for noise. */
        for (size_t i = 0; i < JITTER_WINDOW; i++) {
            uint32_t now = 0;

            for (int read = 0; read < reads; read++)
                now = noise->read_clock();
            durations[i] = now - before;
            before = now;
        }
        br_sha256_update(pool, durations, sizeof(durations));
        if (enclave_jitter_is_healthy(durations)) {
            healthy++;
            continue;
        }
        failed++;
        /* Jitter finer than the clock's step shows only once it has added up over more reads. */
        if (reads < MAX_READS_A_SAMPLE && shortest(durations) < LONG_SAMPLE_TICKS)
            reads *= 2;
    }
    return healthy == WINDOWS_NEEDED;
}

uint32_t enclave_entropy_gather(const struct enclave_noise *noise, uint8_t seed[ENCLAVE_SEED_SIZE])
{
    br_sha256_context pool;
    uint32_t sources = 0;

    br_sha256_init(&pool);
    br_sha256_update(&pool, noise->extra, sizeof(noise->extra));
    if (gather_rdrand(noise, &pool))
        sources |= MAILSLOT_ENTROPY_RDRAND;
    if (gather_jitter(noise, &pool))
        sources |= MAILSLOT_ENTROPY_JITTER;
    br_sha256_out(&pool, seed);
    return sources;
}
