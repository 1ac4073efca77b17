/* The handler runs without paging, so it sees memory above 4 GiB only through a window. */
#include <cpu/x86/pae.h>
#include <string.h>
#include <types.h>

#include <enclave/monitor.h>

/* Any 2 MiB that hold no SMRAM. */
#define WINDOW ((uint8_t *)PAE_VMEM_ALIGN)

void monitor_read_ram(uint64_t address, void *bytes, size_t size)
{
    static uint8_t room[PAE_PGTL_SIZE + PAE_PGTL_ALIGN];
    void *tables = (void *)ALIGN_UP((uintptr_t)room, PAE_PGTL_ALIGN);

    if (address < 4ULL * GiB) {
        memcpy(bytes, (const void *)(uintptr_t)address, size);
        return;
    }
    /* They are made anew each time, as lasting tables could be hammered. */
    init_pae_pagetables(tables);
    pae_map_2M_page(tables, ALIGN_DOWN(address, PAE_VMEM_SIZE), WINDOW);
    memcpy(bytes, WINDOW + address % PAE_VMEM_SIZE, size);
    paging_disable_pae();
}
