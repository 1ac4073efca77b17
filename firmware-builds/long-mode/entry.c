/* The 64-bit side. It has no state, and is linked to run at any address. */
#include "call.h"
#include "image_sums.h"
#include "p256.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): the caller's pointers have 32 bits. */
__attribute__((section(".entry"))) uint32_t long_mode_entry(const struct signer_call *call)
{
    const void *scalar = (const void *)(uintptr_t)call->scalar;
    const void *input = (const void *)(uintptr_t)call->input;
    void *result = (void *)(uintptr_t)call->result;

    if (call->job == JOB_PUBLIC_KEY)
        return enclave_p256_public_key(scalar, result);
    if (call->job == JOB_SIGN)
        return enclave_p256_sign(scalar, call->count, input, call->serial, result);
    enclave_sum_image(result, input, call->count);
    return call->job == JOB_SUM_IMAGE;
}
/* NOLINTEND(performance-no-int-to-ptr) */
