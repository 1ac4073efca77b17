/* P-256's field. With 64-bit words the arithmetic is fiat-crypto's, in Montgomery form. With 32-bit
 * words it is BearSSL's, in nine 30-bit limbs, as fiat-crypto's takes 14 KiB and four times the
 * instructions. A result may be written over an argument. */
#ifndef ENCLAVE_FIELD_H
#define ENCLAVE_FIELD_H

#include <stdint.h>

#define FIELD_SIZE 32

#if UINTPTR_MAX > UINT32_MAX
typedef uint64_t limb;
#define FIELD_LIMBS 4
#else
typedef uint32_t limb;
#define FIELD_LIMBS 9
#endif

typedef limb element[FIELD_LIMBS];

/* All ones for 1, and zero for 0. The compiler must not learn that, or it might branch. */
static inline limb enclave_mask_of(limb bit)
{
    limb mask = 0 - bit;

    __asm__("" : "+r"(mask));
    return mask;
}

void enclave_field_one(element one);
void enclave_field_add(element sum, const element left, const element right);
void enclave_field_subtract(element difference, const element left, const element right);
void enclave_field_multiply(element product, const element left, const element right);
void enclave_field_square(element square, const element value);

/* Big-endian. */
void enclave_field_read(element value, const uint8_t bytes[FIELD_SIZE]);
void enclave_field_write(uint8_t bytes[FIELD_SIZE], const element value);

#endif
