/* What the probe can do. Addresses and sizes of memory are whole pages. */
#ifndef PROBE_PROBE_H
#define PROBE_PROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These write a dump. That of a process that has ended is empty. */
bool process_dump(uint64_t pid);
bool kcore_dump(uint64_t address, uint64_t size);
bool kcore_dump_digests(uint64_t address, uint64_t size);
bool physical_dump(uint64_t address, uint64_t size);

/* These print one number. */
bool physical_print_word(uint64_t address);
bool msr_print(uint64_t number);

/* Each asks the chipset to open SMRAM, then puts its registers back. Only on the lab's firmware. */
bool smram_print_attempt(void);
bool smram_dump(uint64_t address, uint64_t size);

/* Writes the file, XORed with standard input, and leaves no copy of it in memory. */
bool masked_print(const char *path);

/* A mapping of /dev/mem, and a copy from it in the only width that every device answers. */
const volatile uint32_t *physical_map(uint64_t address, size_t size);
void physical_copy(uint32_t *copy, const volatile uint32_t *mapping, size_t size);

#endif
