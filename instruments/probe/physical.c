/* What is not the kernel's RAM: the firmware's memory, TSEG and registers. Nothing is written. */
#include "probe/probe.h"

#include "base/fail.h"
#include "base/scope.h"
#include "probe/dump.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

const volatile uint32_t *physical_map(uint64_t address, size_t size)
{
    SCOPED_FD fd = open("/dev/mem", O_RDONLY | O_CLOEXEC);
    void *mapping =
        fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, (off_t)address);
    if (mapping != MAP_FAILED)
        return mapping;
    fail_errno("cannot map /dev/mem at %#" PRIx64, address);
    return NULL;
}

void physical_copy(uint32_t *copy, const volatile uint32_t *mapping, size_t size)
{
    for (size_t i = 0; i < size / sizeof *copy; i++)
        copy[i] = mapping[i];
}

static bool copy_page(void *copy, uint64_t address)
{
    const volatile uint32_t *mapping = physical_map(address, PAGE_BYTES);
    if (!mapping)
        return false;
    physical_copy(copy, mapping, PAGE_BYTES);
    munmap((void *)mapping, PAGE_BYTES);
    return true;
}

/* By the page, as the kernel refuses a mapping that spans two types of caching. */
bool physical_dump(uint64_t address, uint64_t size)
{
    static _Alignas(uint64_t) uint32_t page[PAGE_BYTES / sizeof(uint32_t)];
    for (uint64_t at = address; at < address + size; at += PAGE_BYTES) {
        if (copy_page(page, at))
            GUARD(dump_bytes(at, page, PAGE_BYTES));
        else
            GUARD(dump_unreadable(at, PAGE_BYTES));
    }
    return true;
}

bool physical_print_word(uint64_t address)
{
    size_t offset = address % PAGE_BYTES;
    if (offset % sizeof(uint32_t))
        return fail("%#" PRIx64 " is not the address of a 32-bit word", address);
    const volatile uint32_t *mapping = physical_map(address - offset, PAGE_BYTES);
    GUARD(mapping);
    return printf("%#" PRIx32 "\n", mapping[offset / sizeof *mapping]) > 0;
}

bool msr_print(uint64_t number)
{
    uint64_t value = 0;
    SCOPED_FD fd = open("/dev/cpu/0/msr", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || pread(fd, &value, sizeof value, (off_t)number) != sizeof value)
        return fail_errno("cannot read MSR %#" PRIx64, number);
    return printf("%#" PRIx64 "\n", value) > 0;
}
