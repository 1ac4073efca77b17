/* The 64-bit side. It has no state, and is linked to run at any address. */
#include "call.h"
#include "p256.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): the caller's pointers have 32 bits. */
__attribute__((section(".entry"))) uint32_t long_mode_entry(const struct signer_call *call)
{
    const void *scalar = (const void *)(uintptr_t)call->scalar;
    void *result = (void *)(uintptr_t)call->result;

    if (call->count == 0)
        return enclave_p256_public_key(scalar, result);
    return enclave_p256_sign(scalar, call->count, (const void *)(uintptr_t)call->digests,
                             call->serial, result);
}
/* NOLINTEND(performance-no-int-to-ptr) */
