/* Stands in for the signer, and has the firmware's own 32-bit code answer each call.
 * That code sees only the first 4 GiB, so its arguments are copied to a stack there. */
#include "../enclave/src/p256.h"
#include "base/fail.h"
#include "signer/prepare.h"
#include "signer/segment.h"

#include <string.h>
#include <sys/mman.h>

enum {
    PAGE_SIZE = 4096,
    /* A program that loads the provider may run a signal's handler on it. */
    STACK_SIZE = 256 << 10,
};

/* As enclave_p256_sign finds its arguments on the stack. A count of 0 asks for the public key. */
struct __attribute__((packed)) call {
    uint32_t scalar;
    uint32_t count;
    uint32_t digests;
    struct serial serial;
    uint32_t result;
};

struct low_memory {
    uint8_t guard[PAGE_SIZE];
    uint8_t stack[STACK_SIZE];
    struct call call;
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];
    uint8_t digests[MAILSLOT_MAX_DIGESTS][MAILSLOT_DIGEST_SIZE];
    uint8_t result[MAILSLOT_MAX_DIGESTS * MAILSLOT_SIGNATURE_SIZE];
};

/* From i686_image.S. */
extern uint8_t i686_pages[], i686_pages_end[];
extern const uint8_t i686_constants[], i686_constants_end[];
extern void *const i686_constants_address;

static struct low_memory *low;
static bool (*run_32_bit)(struct call *call, uint32_t selector);

static void *map(void *address, size_t size, int placement)
{
    return mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | placement, -1,
                0);
}

static bool map_constants(void)
{
    size_t size = (uintptr_t)i686_constants_end - (uintptr_t)i686_constants;
    void *constants = map(i686_constants_address, size, MAP_FIXED_NOREPLACE);
    if (constants != i686_constants_address)
        return false;
    memcpy(constants, i686_constants, size);
    return mprotect(constants, size, PROT_READ) == 0;
}

static bool map_stack(void)
{
    low = map(NULL, sizeof *low, MAP_32BIT);
    return low != MAP_FAILED && mprotect(low->guard, sizeof low->guard, PROT_NONE) == 0;
}

/* The program's own pages are moved, so no memory that was writable becomes code. */
static bool move_code(void)
{
    size_t size = (uintptr_t)i686_pages_end - (uintptr_t)i686_pages;
    void *place = map(NULL, size, MAP_32BIT);
    if (place == MAP_FAILED ||
        mremap(i686_pages, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED)
        return false;
    run_32_bit = place;
    return true;
}

bool signer_code_prepare(void)
{
    if (run_32_bit)
        return true;
    GUARD(segment_require_32_bit_code(SEGMENT_USER32_CS));
    if (!map_constants() || !map_stack() || !move_code())
        return fail_errno("cannot map the 32-bit signer below 4 GiB");
    return true;
}

static uint32_t address_of(const void *bytes)
{
    return (uint32_t)(uintptr_t)bytes;
}

/* The enclave wipes only its caller's stack. The firmware's build checks that this depth is enough.
 */
static void wipe(void)
{
    explicit_bzero(low->stack + STACK_SIZE - ENCLAVE_STACK_WIPE, ENCLAVE_STACK_WIPE);
    explicit_bzero(low->scalar, sizeof low->scalar);
}

static bool call_signer(const uint8_t *scalar, uint32_t count, struct serial serial, void *result,
                        size_t result_size)
{
    memcpy(low->scalar, scalar, sizeof low->scalar);
    low->call = (struct call){.scalar = address_of(low->scalar),
                              .count = count,
                              .digests = address_of(low->digests),
                              .serial = serial,
                              .result = address_of(low->result)};
    bool succeeded = run_32_bit(&low->call, SEGMENT_USER32_CS);
    wipe();
    if (succeeded)
        memcpy(result, low->result, result_size);
    /* A signature may yet be withheld, if the key turns out to have been altered. */
    explicit_bzero(low->result, result_size);
    return succeeded;
}

uint32_t enclave_p256_word_bits(void)
{
    return 32;
}

bool enclave_p256_public_key(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                             uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    return run_32_bit &&
           call_signer(scalar, 0, (struct serial){0}, point, MAILSLOT_PUBLIC_KEY_SIZE);
}

bool enclave_p256_sign(const uint8_t scalar[ENCLAVE_SCALAR_SIZE], uint32_t count,
                       const uint8_t digests[][MAILSLOT_DIGEST_SIZE], struct serial serial,
                       uint8_t signatures[][MAILSLOT_SIGNATURE_SIZE])
{
    if (count == 0)
        return true;
    if (!run_32_bit || count > MAILSLOT_MAX_DIGESTS)
        return false;
    memcpy(low->digests, digests, count * sizeof digests[0]);
    return call_signer(scalar, count, serial, signatures, count * sizeof signatures[0]);
}
