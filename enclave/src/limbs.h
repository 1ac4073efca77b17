/* Numbers of 256 bits in the machine's own words, the lowest first. */
#ifndef ENCLAVE_LIMBS_H
#define ENCLAVE_LIMBS_H

#include <stddef.h>
#include <stdint.h>

#define NUMBER_SIZE 32

/* WORD writes a constant of 64 bits in limbs. */
#if UINTPTR_MAX > UINT32_MAX
typedef uint64_t limb;
#define LIMB_BITS 64
#define WORD(value) value
#else
typedef uint32_t limb;
#define LIMB_BITS 32
#define WORD(value) (limb)(value), (limb)((uint64_t)(value) >> 32)
#endif

typedef limb __attribute__((may_alias, aligned(1))) unaligned_limb;

#define LIMBS (8 * NUMBER_SIZE / LIMB_BITS)
/* Releases of clang-format disagree on a macro that is only braces. */
// clang-format off
#define NUMBER(high, upper, lower, low) {WORD(low), WORD(lower), WORD(upper), WORD(high)}
// clang-format on

/* All ones for 1, and zero for 0. The compiler must not learn that, or it might branch. */
static inline limb enclave_mask_of(limb bit)
{
    limb mask = 0 - bit;

    __asm__("" : "+r"(mask));
    return mask;
}

/* Bytes are big-endian. */
void enclave_limbs_read(limb value[LIMBS], const uint8_t bytes[NUMBER_SIZE]);
void enclave_limbs_write(uint8_t bytes[NUMBER_SIZE], const limb value[LIMBS]);

#endif
