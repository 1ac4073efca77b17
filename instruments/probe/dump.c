#include "probe/dump.h"

#include "base/fail.h"

#include <stdio.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 64 * PAGE_BYTES
};

static uint64_t salt[PAGE_BYTES / sizeof(uint64_t)];
static bool only_digests;

bool dump_only_digests(void)
{
    if (fread(salt, sizeof salt, 1, stdin) != 1)
        return fail("expected a salt of %zu bytes on standard input", sizeof salt);
    only_digests = true;
    return true;
}

/* UMAC's hash NH: two different pages have the same digest under at most one salt in 2^32. */
static uint64_t digest_of(const uint64_t *page)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof salt / sizeof *salt; i++) {
        uint64_t low = (uint32_t)(page[i] + salt[i]);
        uint64_t high = (uint32_t)((page[i] >> 32) + (salt[i] >> 32));
        sum += low * high;
    }
    return sum;
}

static bool write_digests(const uint64_t *pages, size_t size)
{
    for (size_t at = 0; at < size; at += PAGE_BYTES) {
        uint64_t digest = digest_of(pages + at / sizeof *pages);
        if (fwrite(&digest, sizeof digest, 1, stdout) != 1)
            return false;
    }
    return true;
}

static bool write_run(enum run_kind kind, uint64_t address, const void *bytes, size_t size)
{
    if (kind == RUN_DATA && only_digests)
        kind = RUN_DIGESTS;
    struct run run = {.address = address, .size = (uint32_t)size, .kind = kind};
    bool written = fwrite(&run, sizeof run, 1, stdout) == 1;
    if (written && kind == RUN_DATA)
        written = fwrite(bytes, size, 1, stdout) == 1;
    if (written && kind == RUN_DIGESTS)
        written = write_digests(bytes, size);
    if (!written)
        return fail_errno("cannot write the dump");
    return true;
}

/* Not memcmp, whose vector instructions are slow under emulation. */
static enum run_kind kind_of(const void *page)
{
    const uint64_t *words = page;
    for (size_t i = 0; i < PAGE_BYTES / sizeof *words; i += 4)
        if (words[i] | words[i + 1] | words[i + 2] | words[i + 3])
            return RUN_DATA;
    return RUN_ZEROS;
}

bool dump_bytes(uint64_t address, const void *bytes, size_t size)
{
    const char *pages = bytes;
    for (size_t start = 0, end = 0; start < size; start = end) {
        enum run_kind kind = kind_of(pages + start);
        do
            end += PAGE_BYTES;
        while (end < size && kind_of(pages + end) == kind);
        GUARD(write_run(kind, address + start, pages + start, end - start));
    }
    return true;
}

bool dump_unreadable(uint64_t address, size_t size)
{
    return write_run(RUN_UNREADABLE, address, NULL, size);
}

bool dump_file(uint64_t address, int fd, uint64_t offset, uint64_t size)
{
    static uint64_t buffer[BUFFER_BYTES / sizeof(uint64_t)];
    for (uint64_t done = 0; done < size;) {
        size_t wanted = size - done < sizeof buffer ? size - done : sizeof buffer;
        ssize_t got = pread(fd, buffer, wanted, (off_t)(offset + done));
        size_t whole = got > 0 ? (size_t)got / PAGE_BYTES * PAGE_BYTES : 0;
        if (whole)
            GUARD(dump_bytes(address + done, buffer, whole));
        else
            GUARD(dump_unreadable(address + done, PAGE_BYTES));
        done += whole ? whole : PAGE_BYTES;
    }
    return true;
}
