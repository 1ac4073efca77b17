/* A bounded piece of the work: of the enrolment at first, and then of an endless round of passes.
 */
#include <string.h>

#include "../src/operation.h"
#include "state.h"

/* Linux puts a breakpoint on an instruction while it patches the rest, and cannot finish while this
 * CPU is in SMM. */
#define MOST_WAITS 100

static uint8_t bytes[MONITOR_PAGE_SIZE + LONGEST_SITE];

static uint64_t address_of(uint32_t page)
{
    const uint64_t offset = (uint64_t)page * MONITOR_PAGE_SIZE;

    if (offset < monitor.kernel.text.size)
        return monitor.kernel.text.start + offset;
    return monitor.kernel.rodata.start + (offset - monitor.kernel.text.size);
}

/* In the place of ChaCha20, from which BearSSL would take Poly1305's key. */
static uint32_t copy_key(const void *key, const void *iv, uint32_t counter, void *to, size_t size)
{
    (void)iv;
    memcpy(to, key, size);
    return counter;
}

/* Poly1305 takes a quarter of SHA-256's instructions. One key can serve for every page, as neither
 * the key nor a tag ever leaves SMRAM. */
static enum page_finding tag_page(uint32_t page, uint8_t tag[TAG_SIZE], uint32_t *place)
{
    const uint64_t address = address_of(page);

    *place = (uint32_t)(address - monitor.kernel.text.start);
    monitor_read_ram(address, bytes, MONITOR_PAGE_SIZE);
    if (monitor.pages[page].first_site && *place + MONITOR_PAGE_SIZE < monitor.kernel.text.size)
        monitor_read_ram(address + MONITOR_PAGE_SIZE, bytes + MONITOR_PAGE_SIZE, LONGEST_SITE);

    const enum page_finding finding = monitor_judge_sites(page, bytes, place);
    br_poly1305_ctmul_run(monitor.tag_key, NULL, bytes, 0, bytes, MONITOR_PAGE_SIZE, tag, copy_key,
                          0);
    return finding;
}

static void note_change(uint32_t page, uint32_t place)
{
    if (monitor.pages[page].has_changed)
        return;
    monitor.pages[page].has_changed = true;
    if (monitor.progress.changed_pages < MONITOR_LISTED_CHANGES)
        monitor.changes[monitor.progress.changed_pages] = place;
    monitor.progress.changed_pages++;
}

/* Returns false if the page must wait for a later slice. */
static bool examine(uint32_t page, uint8_t tag[TAG_SIZE], bool is_recorded)
{
    uint32_t place = 0;
    const enum page_finding finding = tag_page(page, tag, &place);

    if (finding == PAGE_HALF_PATCHED && !monitor.pages[page].has_changed &&
        ++monitor.waits < MOST_WAITS)
        return false;
    monitor.waits = 0;
    if (finding != PAGE_SOUND ||
        (is_recorded && memcmp(tag, monitor.pages[page].tag, TAG_SIZE) != 0))
        note_change(page, place);
    return true;
}

/* Also gives the page a random place in the order, as Fisher and Yates do. */
static bool record_page(void)
{
    const uint32_t page = monitor.recorded;
    uint32_t random = 0;

    if (!examine(page, monitor.pages[page].tag, false))
        return false;
    br_sha256_update(&monitor.baseline, monitor.pages[page].tag, TAG_SIZE);
    br_hmac_drbg_generate(&monitor.generator, &random, sizeof(random));
    random %= page + 1;
    monitor.order[page] = monitor.order[random];
    monitor.order[random] = (uint16_t)page;
    if (++monitor.recorded == monitor.progress.pages)
        monitor.progress.state = MONITOR_WATCHING;
    return true;
}

static bool check_page(void)
{
    uint8_t tag[TAG_SIZE];

    if (!examine(monitor.order[monitor.position], tag, true))
        return false;
    monitor.position = (monitor.position + 1) % monitor.progress.pages;
    monitor.progress.checked++;
    return true;
}

static bool advance(void)
{
    if (monitor.progress.state == MONITOR_WATCHING)
        return check_page();
    if (monitor.progress.state == MONITOR_ENROLLING)
        return monitor_read_tables() || record_page();
    return false;
}

OPERATION(slice, MONITOR_SLICE, 0, 0)
{
    uint32_t pages = 0;

    memcpy(&pages, request->digests, sizeof(pages));
    if (pages > MONITOR_MAX_SLICE)
        return MAILSLOT_BAD_COUNT;
    for (uint32_t done = 0; done < pages && advance(); done++)
        monitor.credit = MONITOR_SIGNATURE_CREDIT;

    const struct monitor_progress progress = monitor_progress();
    memcpy(response->signatures, &progress, sizeof(progress));
    memcpy((uint8_t *)response->signatures + sizeof(progress), monitor.public_key,
           sizeof(monitor.public_key));
    return MAILSLOT_OK;
}
