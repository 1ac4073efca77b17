#include "modes/smm/coreboot_table.h"

#include "base/fail.h"
#include "base/text.h"

#include <enclave/mailslot.h>
#include <inttypes.h>
#include <string.h>

enum {
    TAG_FORWARD = 0x11,
    TAG_CBMEM_ENTRY = 0x31,
    HEADER_ALIGNMENT = 16,
    MAX_TABLE_SIZE = 0x10000,
    MAX_FORWARDS = 4,
};

struct header {
    char signature[4];
    uint32_t header_size;
    uint32_t header_checksum;
    uint32_t table_size;
    uint32_t table_checksum;
    uint32_t records;
};

/* A CBMEM entry. A forward record ends after the address, and every record has the first two. */
struct record {
    uint32_t tag;
    uint32_t size;
    uint64_t address;
    uint32_t entry_size;
    uint32_t id;
};

/* The Internet checksum, over little-endian words. */
static uint32_t checksum(const uint8_t *bytes, size_t size)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++) {
        sum += (uint32_t)bytes[i] << (i % 2 * 8);
        sum = (sum & 0xffff) + (sum >> 16);
    }
    return ~sum & 0xffff;
}

static bool is_header(const struct header *header)
{
    return memcmp(header->signature, "LBIO", sizeof header->signature) == 0 &&
           header->header_size == sizeof *header &&
           checksum((const uint8_t *)header, sizeof *header) == 0;
}

static bool find_first_header(const struct physical_memory *memory, uint64_t *address)
{
    static const struct {
        uint64_t start;
        size_t size;
    } areas[] = {{0, 0x1000}, {0xf0000, MAX_TABLE_SIZE}};
    uint8_t bytes[MAX_TABLE_SIZE];
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        GUARD(memory->read(memory->context, areas[i].start, bytes, areas[i].size));
        for (size_t at = 0; at + sizeof(struct header) <= areas[i].size; at += HEADER_ALIGNMENT) {
            struct header header;
            memcpy(&header, bytes + at, sizeof header);
            *address = areas[i].start + at;
            if (is_header(&header))
                return true;
        }
    }
    return fail("there is no coreboot table in memory");
}

static bool damaged(uint64_t address)
{
    return fail("the coreboot table at %#" PRIx64 " is damaged", address);
}

/* Finds the entry, or a record that forwards to another table. */
static bool search_table(const struct physical_memory *memory, uint64_t address, uint32_t id,
                         struct record *record)
{
    struct header header;
    uint8_t table[MAX_TABLE_SIZE];
    GUARD(memory->read(memory->context, address, &header, sizeof header));
    if (!is_header(&header) || header.table_size > sizeof table)
        return damaged(address);
    GUARD(memory->read(memory->context, address + sizeof header, table, header.table_size));
    if (checksum(table, header.table_size) != header.table_checksum)
        return damaged(address);
    for (size_t at = 0; at < header.table_size; at += record->size) {
        size_t left = header.table_size - at;
        *record = (struct record){0};
        memcpy(record, table + at, left < sizeof *record ? left : sizeof *record);
        if (record->size < offsetof(struct record, address) || record->size > left)
            return damaged(address);
        if (record->tag == TAG_FORWARD && record->size < offsetof(struct record, entry_size))
            return damaged(address);
        if (record->tag == TAG_FORWARD)
            return true;
        if (record->tag == TAG_CBMEM_ENTRY && record->size >= sizeof *record && record->id == id)
            return true;
    }
    return fail("this coreboot was built without one");
}

bool coreboot_table_find(const struct physical_memory *memory, uint32_t id, uint64_t *address,
                         uint32_t *size)
{
    GUARD(find_first_header(memory, address));
    for (int forwards = 0; forwards <= MAX_FORWARDS; forwards++) {
        struct record record = {0};
        GUARD(search_table(memory, *address, id, &record));
        *address = record.address;
        *size = record.entry_size;
        if (record.tag != TAG_FORWARD)
            return true;
    }
    return fail("the coreboot table forwards in a loop");
}

bool coreboot_table_find_mailslot(const struct physical_memory *memory, uint64_t *address)
{
    uint32_t size = 0;
    GUARD(coreboot_table_find(memory, MAILSLOT_CBMEM_ID, address, &size));
    if (!*address || *address % MAILSLOT_SIZE != 0 || size < MAILSLOT_SIZE)
        return fail("the mailslot at %#" PRIx64 " is not a whole page", *address);
    return true;
}
