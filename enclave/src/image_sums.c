#include "image_sums.h"

#include "limbs.h"

void enclave_sum_image(struct image_sums *sums, const void *start, uint32_t size)
{
    const unaligned_limb *words = start;
    limb plain = 0, plain_high = 0, weighted = 0, weighted_high = 0;

    /* GCC's own code for a sum of two limbs is half as long again. */
#pragma GCC unroll 32
    for (size_t i = 0; i < size / sizeof(limb); i++) {
        __asm__("add %4, %0; adc $0, %1; add %0, %2; adc %1, %3"
                : "+r"(plain), "+r"(plain_high), "+r"(weighted), "+r"(weighted_high)
                : "m"(words[i])
                : "cc");
    }
    uint64_t tail = 0;
    for (size_t i = size - size % sizeof(limb); i < size; i++)
        tail = tail << 8 | ((const uint8_t *)start)[i];
    *sums = (struct image_sums){{plain, plain_high}, {weighted, weighted_high}, tail};
}
