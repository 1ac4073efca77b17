/* Modelled clocks, alone as on a Core 2: with no noise they must give no key, and with it one. */
#include <math.h>

#include <enclave/keygen.h>

#include "support.h"

#define LONGEST_CYCLE 384
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A read takes 300 bus cycles and whatever these add. */
struct model {
    double ratio; /* ticks in a bus cycle */
    double slope, curve;
    uint32_t cycle; /* the length of a table of random delays */
    double sine, triangle, period;
    double noise;
    uint32_t pause_every; /* reads, on average, between the pauses of a busy hypervisor */
};

static const double RATIOS[] = {1, 6, 8.5, 9, 9.5, 11};

static struct model model;
static uint32_t table[LONGEST_CYCLE];
static uint32_t reads;
static double bus_cycles;

static double uniform(void)
{
    return seeded_word() / (double)UINT32_MAX;
}

static uint32_t modelled_clock(void)
{
    const double n = reads++;

    bus_cycles += 300 + model.slope * n + model.curve * n * n;
    if (model.cycle)
        bus_cycles += table[reads % model.cycle];
    if (model.period > 0) {
        const double phase = n / model.period - floor(n / model.period);

        bus_cycles += model.sine * sin(2 * acos(-1) * phase);
        bus_cycles += model.triangle * (4 * fabs(phase - 0.5) - 1);
    }
    if (model.noise > 0)
        bus_cycles += model.noise * uniform();
    if (model.pause_every && seeded_word() % model.pause_every == 0)
        bus_cycles += 3e6;
    return (uint32_t)(uint64_t)(floor(bus_cycles) * model.ratio);
}

static bool gives_a_key(struct model chosen)
{
    const struct enclave_noise noise = {.read_clock = modelled_clock};

    model = chosen;
    reads = 0;
    bus_cycles = 0;
    for (size_t i = 0; i < LONGEST_CYCLE; i++)
        table[i] = seeded_word() % 200;
    return enclave_generate_key(&noise) == MAILSLOT_OK;
}

static void ramps_and_curves_give_no_key(void)
{
    CHECK(!gives_a_key((struct model){.ratio = 1, .slope = 1}));
    CHECK(!gives_a_key((struct model){.ratio = 1, .slope = 0.37}));
    CHECK(!gives_a_key((struct model){.ratio = 9.5, .slope = 7.3}));
    CHECK(!gives_a_key((struct model){.ratio = 1, .curve = 0.013}));
}

static void cycles_give_no_key(void)
{
    static const uint32_t lengths[] = {3, 65, 127, 257, LONGEST_CYCLE - 1};

    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        CHECK(!gives_a_key((struct model){.ratio = 9, .cycle = lengths[i]}));
    CHECK(!gives_a_key((struct model){.ratio = 1, .cycle = 65, .slope = 1.7}));
    CHECK(!gives_a_key((struct model){.ratio = 1, .cycle = 101, .curve = 0.01}));
}

static struct model modulated(double ratio, bool is_sine)
{
    const double depth = 1 + 30 * uniform();

    return (struct model){
        .ratio = ratio,
        .sine = is_sine ? depth : 0,
        .triangle = is_sine ? 0 : depth,
        .period = pow(1000, uniform()) + 2,
    };
}

static void a_modulated_clock_gives_no_key(void)
{
    for (size_t i = 0; i < 2 * COUNT_OF(RATIOS); i++)
        CHECK(!gives_a_key(modulated(RATIOS[i / 2], i % 2)));
}

static void noise_gives_a_key_at_each_bus_ratio(void)
{
    for (size_t i = 0; i < COUNT_OF(RATIOS); i++) {
        struct model spread = modulated(RATIOS[i], false);

        spread.noise = 4;
        CHECK(gives_a_key(spread));
        /* Half a bus cycle either way. */
        CHECK(gives_a_key((struct model){.ratio = RATIOS[i], .noise = 1}));
        CHECK(gives_a_key((struct model){.ratio = RATIOS[i], .noise = 1, .pause_every = 300}));
    }
}

int main(void)
{
    RUN(ramps_and_curves_give_no_key);
    RUN(cycles_give_no_key);
    RUN(a_modulated_clock_gives_no_key);
    RUN(noise_gives_a_key_at_each_bus_ratio);
    return 0;
}
