#include "limbs.h"

static limb swap_bytes(limb value)
{
#if LIMB_BITS == 64
    return __builtin_bswap64(value);
#else
    return __builtin_bswap32(value);
#endif
}

void enclave_limbs_read(limb value[LIMBS], const uint8_t bytes[NUMBER_SIZE])
{
    for (size_t i = 0; i < LIMBS; i++)
        value[i] = swap_bytes(((const unaligned_limb *)bytes)[LIMBS - 1 - i]);
}

void enclave_limbs_write(uint8_t bytes[NUMBER_SIZE], const limb value[LIMBS])
{
    for (size_t i = 0; i < LIMBS; i++)
        ((unaligned_limb *)bytes)[LIMBS - 1 - i] = swap_bytes(value[i]);
}
