/* The only operation that takes addresses. It reads nothing itself. */
#include <string.h>

#include "../src/operation.h"
#include "state.h"

#define FARTHEST (1U << 30)

static bool lies_within(const struct monitor_range *inner, const struct monitor_range *outer)
{
    return inner->start >= outer->start && inner->start - outer->start <= outer->size &&
           inner->size <= outer->size - (inner->start - outer->start);
}

static bool is_whole_pages_of_ram(const struct monitor_range *range)
{
    if (range->size == 0 || (range->start | range->size) % MONITOR_PAGE_SIZE != 0)
        return false;
    for (size_t i = 0; i < MONITOR_MAX_RAM_RANGES; i++) {
        if (lies_within(range, &monitor.ram[i]))
            return true;
    }
    return false;
}

static bool is_acceptable(const struct monitor_kernel *kernel)
{
    if (!is_whole_pages_of_ram(&kernel->text) || !is_whole_pages_of_ram(&kernel->rodata))
        return false;

    /* Both lie in RAM, so these sums cannot overflow. */
    if (kernel->text.size + kernel->rodata.size > (uint64_t)MONITOR_MAX_PAGES * MONITOR_PAGE_SIZE)
        return false;

    const struct monitor_range after_text = {kernel->text.start + kernel->text.size,
                                             FARTHEST - kernel->text.size};
    if (!lies_within(&kernel->rodata, &after_text) ||
        !lies_within(&kernel->jump_labels, &kernel->rodata) ||
        !lies_within(&kernel->static_calls, &kernel->rodata) ||
        !lies_within(&kernel->trampolines, &kernel->text))
        return false;

    /* Aligned, so that no entry crosses a page. */
    const uint64_t eights = kernel->jump_labels.start | kernel->static_calls.start |
                            kernel->static_calls.size | kernel->trampolines.start;
    return eights % 8 == 0 && kernel->jump_labels.size % 16 == 0;
}

OPERATION(enrol, MONITOR_ENROL, 0, 0)
{
    struct monitor_kernel kernel;

    if (!monitor.is_started)
        return MAILSLOT_NO_ENTROPY;
    if (monitor.progress.state != MONITOR_UNENROLLED)
        return MAILSLOT_ENROLLED;
    memcpy(&kernel, request->digests, sizeof(kernel));
    if (!is_acceptable(&kernel))
        return MAILSLOT_BAD_RANGE;

    monitor.kernel = kernel;
    monitor.unread = kernel;
    monitor.progress.pages =
        (uint32_t)((kernel.text.size + kernel.rodata.size) / MONITOR_PAGE_SIZE);
    monitor.progress.state = MONITOR_ENROLLING;
    br_sha256_init(&monitor.baseline);
    br_sha256_update(&monitor.baseline, &kernel, sizeof(kernel));
    return MAILSLOT_OK;
}
