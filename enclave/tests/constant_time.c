/* Run under valgrind, with the key marked as undefined: memcheck then reports each branch and each
 * address that depends on it. Links with the objects that ship, and so may have no C library. */
#include <stdbool.h>
#include <string.h>

#include <valgrind/memcheck.h>

#include <enclave/enclave.h>

#include "../src/declassify.h"

/* Takes the place of the enclave's own. */
void enclave_declassify(void *bytes, size_t size)
{
    VALGRIND_PRINTF("declassified %u bytes\n", (unsigned)size);
#ifdef KEEP_RESULTS_SECRET
    if (size > sizeof(bool))
        return;
#endif
    VALGRIND_MAKE_MEM_DEFINED(bytes, size);
}

#ifdef BRANCHING_NEGATION
/* Takes the place of a step of each addition in the comb. */
void __real_enclave_curve_negate_y_if(void *y, size_t bit);
void __wrap_enclave_curve_negate_y_if(void *y, size_t bit)
{
    if (bit)
        __real_enclave_curve_negate_y_if(y, 1);
}
#endif

static bool serves(uint16_t operation, uint32_t count)
{
    static struct mailslot slot;

    VALGRIND_PRINTF("operation %u\n", operation);
    slot.request.sequence++;
    slot.request.magic = MAILSLOT_MAGIC;
    slot.request.version = MAILSLOT_VERSION;
    slot.request.operation = operation;
    slot.request.count = count;
    memset(slot.request.digests[1], 0xff, MAILSLOT_DIGEST_SIZE);
    enclave_serve(&slot);
    /* Nothing that came from the key may reach the page, unless it was declassified. */
    VALGRIND_CHECK_MEM_IS_DEFINED(&slot, sizeof(slot));
    return slot.response.status == MAILSLOT_OK && slot.response.count == count;
}

int main(void)
{
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];

    for (size_t i = 0; i < sizeof(scalar); i++)
        scalar[i] = (uint8_t)(37 * i + 11);
    VALGRIND_MAKE_MEM_UNDEFINED(scalar, sizeof(scalar));
    return !(enclave_load_key(scalar) == MAILSLOT_OK && serves(MAILSLOT_INFO, 0) &&
             serves(MAILSLOT_PUBLIC_KEY, 0) && serves(MAILSLOT_SIGN, 2));
}
