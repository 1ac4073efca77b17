/* A small kernel in a model of RAM, for the monitor's tests and fuzzer. A read elsewhere fails. */
#ifndef TESTS_KERNEL_MODEL_H
#define TESTS_KERNEL_MODEL_H

#include <string.h>

#include <enclave/monitor.h>

#include "support.h"

enum {
    PAGE = MONITOR_PAGE_SIZE,
    TEXT_PAGES = 6,
    RODATA = 8 * PAGE,
    RODATA_PAGES = 3,
    PAGES = TEXT_PAGES + RODATA_PAGES,
    SHORT_LABEL = 100,
    LABEL_ACROSS_PAGES = PAGE - 2,
    LABELS_TARGET = 140,
    CALL_SITE = 2 * PAGE + 8,
    TRAMPOLINE = 5 * PAGE,
};

#define RAM_START 0x123400000ULL

static uint8_t ram[12 * PAGE];
static size_t bytes_read;

static const struct monitor_kernel model_kernel = {
    .text = {RAM_START, (uint64_t)TEXT_PAGES *PAGE},
    .rodata = {RAM_START + RODATA, (uint64_t)RODATA_PAGES *PAGE},
    .jump_labels = {RAM_START + RODATA, 48},
    .static_calls = {RAM_START + RODATA + 48, 8},
    .trampolines = {RAM_START + TRAMPOLINE, 8},
};

void monitor_read_ram(uint64_t address, void *bytes, size_t size)
{
    const uint64_t offset = address - RAM_START;

    CHECK(offset < sizeof(ram) && offset % PAGE + size <= PAGE);
    memcpy(bytes, ram + offset, size);
    bytes_read += size;
}

static void point_at(uint32_t field, uint32_t from, uint32_t to)
{
    const uint32_t distance = to - from;

    memcpy(ram + field, &distance, sizeof(distance));
}

static void put_branch(uint32_t place, uint8_t opcode, uint32_t to)
{
    ram[place] = opcode;
    point_at(place + 1, place + 5, to);
}

static bool seeded_rdrand(uint32_t *word)
{
    *word = seeded_word();
    return true;
}

/* It is never healthy, and gives up at once. */
static uint32_t slow_clock(void)
{
    static uint32_t ticks;

    return ticks += 100000;
}

static void boot_model(bool refuses)
{
    static const uint32_t labels[] = {SHORT_LABEL, LABEL_ACROSS_PAGES, 11 * PAGE /* freed */};
    const struct monitor_range listed[MONITOR_MAX_RAM_RANGES] = {{RAM_START, sizeof(ram)}};

    seeded_fill(ram, sizeof(ram));
    for (uint32_t i = 0, entry = RODATA; i < 3; i++, entry += 16) {
        point_at(entry, entry, labels[i]);
        point_at(entry + 4, entry + 4, LABELS_TARGET);
    }
    point_at(RODATA + 48, RODATA + 48, CALL_SITE);
    point_at(RODATA + 52, 0, 0);
    from_hex(ram + SHORT_LABEL, 2, "6690");
    from_hex(ram + LABEL_ACROSS_PAGES, 5, "0f1f440000");
    put_branch(CALL_SITE, 0xe8, 0);
    from_hex(ram + TRAMPOLINE, 8, "c3cccccccc0fb9cc");
    monitor_start(&(struct enclave_noise){seeded_rdrand, slow_clock, {0}}, listed, refuses);
}

static struct mailslot_response call(uint16_t operation, const void *argument, size_t size)
{
    struct mailslot_request request = make_request(operation, 0);

    memcpy(request.digests, argument, size);
    return answer(&request);
}

static struct monitor_progress slice(uint32_t pages)
{
    struct monitor_progress progress;

    bytes_read = 0;
    const struct mailslot_response response = call(MONITOR_SLICE, &pages, sizeof(pages));
    CHECK(response.status == MAILSLOT_OK && bytes_read <= (size_t)pages * (PAGE + 5));
    memcpy(&progress, response.signatures, sizeof(progress));
    return progress;
}

#endif
