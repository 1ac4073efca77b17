/* A dump on standard output: runs of pages, each a `struct run` and, for RUN_DATA, its bytes. */
#ifndef PROBE_DUMP_H
#define PROBE_DUMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PAGE_BYTES = 4096
};

enum run_kind {
    RUN_DATA,
    RUN_ZEROS,
    RUN_UNREADABLE,
    RUN_DIGESTS, /* followed by 64 bits for each page */
};

struct run {
    uint64_t address;
    uint32_t size;
    uint32_t kind;
};

/* Reads a page of random bytes from standard input. From then on, digests stand for data. */
bool dump_only_digests(void);

/* Sizes are whole pages. */
bool dump_bytes(uint64_t address, const void *bytes, size_t size);
bool dump_unreadable(uint64_t address, size_t size);
bool dump_file(uint64_t address, int fd, uint64_t offset, uint64_t size);

#endif
