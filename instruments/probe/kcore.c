/* The kernel's RAM, which /dev/mem refuses and /proc/kcore gives. */
#include "probe/probe.h"

#include "base/fail.h"
#include "base/scope.h"
#include "probe/dump.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/param.h>

#define KCORE "/proc/kcore"
/* The kernel's image is mapped here a second time. */
#define KERNEL_IMAGE 0xffffffff80000000

static bool is_ram(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && segment->p_paddr != UINT64_MAX &&
           segment->p_vaddr < KERNEL_IMAGE;
}

bool kcore_dump(uint64_t address, uint64_t size)
{
    Elf64_Ehdr header;
    SCOPED_FD fd = open(KCORE, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || pread(fd, &header, sizeof header, 0) != sizeof header)
        return fail_errno("cannot read " KCORE);
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t place = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, place) != sizeof segment)
            return fail_errno("cannot read " KCORE);
        uint64_t start = MAX(address, segment.p_paddr);
        uint64_t end = MIN(address + size, segment.p_paddr + segment.p_memsz);
        if (is_ram(&segment) && start < end &&
            !dump_file(start, fd, segment.p_offset + start - segment.p_paddr, end - start))
            return false;
    }
    return true;
}

bool kcore_dump_digests(uint64_t address, uint64_t size)
{
    GUARD(dump_only_digests());
    return kcore_dump(address, size);
}
