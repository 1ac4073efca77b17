/* Stands in for the signer in a 32-bit handler, and has each call run in long mode. */
#include <cpuid.h>

#include "call.h"
#include "image_sums.h"
#include "p256.h"

#define PAGE_SIZE 4096
#define LARGE_PAGE_SHIFT 21
#define GIGABYTE_SHIFT 30
#define ENTRIES 512
/* Present, writable, accessed and dirty, so the CPU has nothing to write back. */
#define TABLE_FLAGS 0x23
#define LARGE_PAGE_FLAGS 0xe3

struct page_tables {
    uint64_t top[ENTRIES];
    uint64_t gigabytes[ENTRIES];
    uint64_t large_pages[ENTRIES];
};

_Static_assert(sizeof(struct page_tables) + PAGE_SIZE <= LONG_MODE_TABLE_ROOM, "the tables fit");

/* The whole handler, from coreboot's linker script. */
extern const uint8_t _program[], _eprogram[];
uint32_t long_mode_call(const struct page_tables *tables, const struct signer_call *call);

/* A Core Duo has none, and would fault in SMM. */
static bool has_long_mode(void)
{
    static bool found;
    unsigned unused = 0, features = 0;

    if (!found && __get_cpuid(0x80000001, &unused, &unused, &unused, &features))
        found = features & bit_LM;
    return found;
}

/* Each large page of the range maps to itself. All of SMRAM lies in one gigabyte. */
static void map(struct page_tables *tables, uint32_t start, uint32_t end)
{
    for (uint32_t page = start >> LARGE_PAGE_SHIFT; page <= (end - 1) >> LARGE_PAGE_SHIFT; page++)
        tables->large_pages[page % ENTRIES] = page << LARGE_PAGE_SHIFT | LARGE_PAGE_FLAGS;
}

/* Lasting tables could be hammered. So they are made for each call, on the stack below all that the
 * signer can use, which the build checks. They map only the handler and this stack. */
static bool call_signer(const struct signer_call *call)
{
    const uint32_t frame = (uint32_t)__builtin_frame_address(0);
    const uint32_t place = (frame - ENCLAVE_STACK_WIPE - sizeof(struct page_tables)) & -PAGE_SIZE;
    struct page_tables *tables = (struct page_tables *)place;
    volatile uint32_t *words = (volatile uint32_t *)place;

    if (!has_long_mode())
        return false;
#pragma GCC unroll 32
    for (uint32_t i = 0; i < sizeof(*tables) / sizeof(*words); i++)
        words[i] = 0;
    __asm__ volatile("" : : : "memory");
    tables->top[0] = (uint32_t)tables->gigabytes | TABLE_FLAGS;
    tables->gigabytes[frame >> GIGABYTE_SHIFT] = (uint32_t)tables->large_pages | TABLE_FLAGS;
    map(tables, (uint32_t)_program, (uint32_t)_eprogram);
    map(tables, place, frame + LONG_MODE_TABLE_ROOM);
    return long_mode_call(tables, call);
}

uint32_t enclave_p256_word_bits(void)
{
    return 64;
}

bool enclave_p256_public_key(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                             uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    const struct signer_call call = {
        .job = JOB_PUBLIC_KEY, .scalar = (uint32_t)scalar, .result = (uint32_t)point};

    return call_signer(&call);
}

bool enclave_p256_sign(const uint8_t scalar[ENCLAVE_SCALAR_SIZE], uint32_t count,
                       const uint8_t digests[][MAILSLOT_DIGEST_SIZE], struct serial serial,
                       uint8_t signatures[][MAILSLOT_SIGNATURE_SIZE])
{
    const struct signer_call call = {serial,           JOB_SIGN,          count,
                                     (uint32_t)scalar, (uint32_t)digests, (uint32_t)signatures};

    return call_signer(&call);
}

/* Without long mode there is no key for the sums to guard. */
void enclave_sum_image(struct image_sums *sums, const void *start, uint32_t size)
{
    const struct signer_call call = {
        .job = JOB_SUM_IMAGE, .count = size, .input = (uint32_t)start, .result = (uint32_t)sums};

    call_signer(&call);
}
