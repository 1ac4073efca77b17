/* The places at which Linux patches itself, and what each may hold. */
#include <string.h>

#include "state.h"

/* They cost less than a page does. */
#define ENTRIES_AT_A_TIME 32

#define CALL 0xe8
#define JUMP 0xe9
#define SHORT_JUMP 0xeb
#define RETURN 0xc3
#define BREAKPOINT 0xcc
#define NOP 0x90
#define TAIL_CALL_FLAG 1

static const uint8_t short_nop[] = {0x66, NOP};
static const uint8_t long_nop[] = {0x0f, 0x1f, 0x44, 0x00, 0x00};
static const uint8_t clear_result[] = {0x2e, 0x2e, 0x2e, 0x31, 0xc0};
static const uint8_t trampoline_mark[] = {0x0f, 0xb9, BREAKPOINT};

static bool is_in_text(uint32_t place, uint32_t size)
{
    return place < monitor.kernel.text.size && size <= monitor.kernel.text.size - place;
}

/* With no room left the site is not excused, so patching it counts as a change. */
static void list_in_page(struct site site, uint32_t page)
{
    if (monitor.site_count == MAX_SITES)
        return;
    site.next = monitor.pages[page].first_site;
    monitor.sites[monitor.site_count++] = site;
    monitor.pages[page].first_site = (uint16_t)monitor.site_count;
}

static uint8_t text_byte(uint32_t place)
{
    uint8_t byte = 0;

    monitor_read_ram(monitor.kernel.text.start + place, &byte, 1);
    return byte;
}

/* Behind the breakpoint of a patch that is under way lies the rest of either instruction. */
static bool is_short_label(uint32_t place, uint32_t target)
{
    const uint8_t first = text_byte(place);
    uint32_t rest = 0;

    if (first != BREAKPOINT)
        return first == SHORT_JUMP || first == short_nop[0];
    for (uint32_t i = LONGEST_SITE - 1; i > 0; i--)
        rest = rest << 8 | text_byte(place + i);
    return rest != target - place - LONGEST_SITE && memcmp(&rest, long_nop + 1, sizeof(rest)) != 0;
}

/* The tables also list sites in code that the kernel has freed. */
static void add_site(enum site_kind kind, uint32_t place, uint32_t target)
{
    struct site site = {place, target, .kind = (uint8_t)kind, .size = LONGEST_SITE};

    if (!is_in_text(place, LONGEST_SITE))
        return;
    if (kind == JUMP_LABEL && is_short_label(place, target))
        site.size = sizeof(short_nop);
    br_sha256_update(&monitor.baseline, &site, sizeof(site));

    const uint32_t page = place / MONITOR_PAGE_SIZE;
    list_in_page(site, page);
    if ((place + site.size - 1) / MONITOR_PAGE_SIZE != page)
        list_in_page(site, page + 1);
}

/* Takes an entry off a table, and copies its first eight bytes. Returns its place. */
static uint32_t take_entry(struct monitor_range *table, uint32_t size, void *bytes)
{
    const uint32_t place = (uint32_t)(table->start - monitor.kernel.text.start);

    monitor_read_ram(table->start, bytes, 8);
    table->start += size;
    table->size -= size;
    return place;
}

/* A table's addresses are relative to their own fields. */
static bool read_entry(void)
{
    struct monitor_kernel *unread = &monitor.unread;
    uint32_t fields[2];

    if (unread->jump_labels.size) {
        const uint32_t place = take_entry(&unread->jump_labels, 16, fields);
        add_site(JUMP_LABEL, place + fields[0], place + 4 + fields[1]);
    } else if (unread->static_calls.size) {
        const uint32_t place = take_entry(&unread->static_calls, 8, fields);
        add_site(fields[1] & TAIL_CALL_FLAG ? STATIC_TAIL_CALL : STATIC_CALL, place + fields[0], 0);
    } else if (unread->trampolines.size >= sizeof(fields)) {
        const uint32_t place = take_entry(&unread->trampolines, sizeof(fields), fields);
        if (memcmp((uint8_t *)fields + LONGEST_SITE, trampoline_mark, sizeof(trampoline_mark)) == 0)
            add_site(STATIC_TAIL_CALL, place, 0);
    } else {
        return false;
    }
    return true;
}

bool monitor_read_tables(void)
{
    int count = 0;

    while (count < ENTRIES_AT_A_TIME && read_entry())
        count++;
    return count > 0;
}

static uint32_t destination(const struct site *site, const uint8_t *code)
{
    uint32_t distance = (uint32_t)(int8_t)code[1];

    if (site->size == LONGEST_SITE)
        memcpy(&distance, code + 1, sizeof(distance));
    return site->place + site->size + distance;
}

static bool is_padded_return(const uint8_t *code)
{
    for (size_t i = 1; i < LONGEST_SITE; i++) {
        if (code[i] != BREAKPOINT && code[i] != NOP)
            return false;
    }
    return code[0] == RETURN;
}

static bool is_allowed(const struct site *site, const uint8_t *code)
{
    const bool is_short = site->size == sizeof(short_nop);
    const bool is_nop = memcmp(code, is_short ? short_nop : long_nop, site->size) == 0;
    const uint32_t to = destination(site, code);

    if (site->kind == JUMP_LABEL)
        return is_nop || (code[0] == (is_short ? SHORT_JUMP : JUMP) && to == site->target);
    if (site->kind == STATIC_TAIL_CALL)
        return is_padded_return(code) || (code[0] == JUMP && is_in_text(to, 1));
    if (code[0] == CALL)
        return is_in_text(to, 1);
    return is_nop || memcmp(code, clear_result, sizeof(clear_result)) == 0;
}

enum page_finding monitor_judge_sites(uint32_t page, uint8_t *bytes, uint32_t *place)
{
    const uint32_t start = page * MONITOR_PAGE_SIZE;
    const uint16_t first = monitor.pages[page].first_site;

    for (uint16_t each = first; each; each = monitor.sites[each - 1].next) {
        const struct site *site = &monitor.sites[each - 1];

        if (site->place < start || is_allowed(site, bytes + (site->place - start)))
            continue;
        *place = site->place;
        return bytes[site->place - start] == BREAKPOINT ? PAGE_HALF_PATCHED : PAGE_BAD_SITE;
    }
    for (uint16_t each = first; each; each = monitor.sites[each - 1].next) {
        const struct site *site = &monitor.sites[each - 1];
        const uint32_t from = site->place < start ? start : site->place;

        memset(bytes + (from - start), 0, site->place + site->size - from);
    }
    return PAGE_SOUND;
}
