#include <cbmem.h>
#include <cpu/x86/smm.h>
#include <device/resource.h>
#include <memrange.h>

#include "monitor_ram.h"

enum {
    RAM = 1,
    RESERVED
};

void list_ram(struct monitor_range ram[MONITOR_MAX_RAM_RANGES])
{
    struct memranges map;
    const struct range_entry *each;
    uintptr_t smram;
    size_t smram_size, count = 0;

    memranges_init(&map, IORESOURCE_CACHEABLE, IORESOURCE_CACHEABLE, RAM);
    memranges_add_resources(&map, IORESOURCE_RESERVE, IORESOURCE_RESERVE, RESERVED);
    /* A board's own list may count these as RAM. The first has VGA's window, and the old SMRAM. */
    smm_region(&smram, &smram_size);
    memranges_insert(&map, 0, 1 * MiB, RESERVED);
    memranges_insert(&map, smram, smram_size, RESERVED);
    memranges_insert(&map, cbmem_top(), 4ULL * GiB - cbmem_top(), RESERVED);
    memranges_each_entry(each, &map)
    {
        if (range_entry_tag(each) == RAM && count < MONITOR_MAX_RAM_RANGES)
            ram[count++] = (struct monitor_range){range_entry_base(each), range_entry_size(each)};
    }
    memranges_teardown(&map);
}
