/* fiat-crypto builds its arithmetic from four operations, which it leaves a platform to replace.
 * Its portable ones take GCC three times the instructions, so enclave.mk points its calls here. */
#ifndef ENCLAVE_FIAT_PRIMITIVES_H
#define ENCLAVE_FIAT_PRIMITIVES_H

#include "limbs.h"

#ifdef __clang__
#define SUBTRACT_64 __builtin_ia32_subborrow_u64
#define SUBTRACT_32 __builtin_ia32_subborrow_u32
#else
#define SUBTRACT_64 __builtin_ia32_sbb_u64
#define SUBTRACT_32 __builtin_ia32_sbb_u32
/* It would move other additions into a chain of carries. */
#pragma GCC optimize("no-tree-ter")
#endif

#if LIMB_BITS == 64
typedef unsigned long long builtin_limb;
#define ADD_WITH_CARRY __builtin_ia32_addcarryx_u64
#define SUBTRACT_WITH_BORROW SUBTRACT_64
#else
typedef unsigned builtin_limb;
#define ADD_WITH_CARRY __builtin_ia32_addcarryx_u32
#define SUBTRACT_WITH_BORROW SUBTRACT_32
#endif

/* Inlined more than once, a multiplication would crowd the SMI handler. */
#define ONE_COPY __attribute__((noinline, flatten))

/* A plain adc, which needs no ADX. */
static inline void enclave_addcarryx(limb *sum, uint8_t *carry_out, uint8_t carry, limb left,
                                     limb right)
{
    builtin_limb result = 0;

    *carry_out = ADD_WITH_CARRY(carry, left, right, &result);
    *sum = result;
}

static inline void enclave_subborrowx(limb *difference, uint8_t *borrow_out, uint8_t borrow,
                                      limb left, limb right)
{
    builtin_limb result = 0;

    *borrow_out = SUBTRACT_WITH_BORROW(borrow, left, right, &result);
    *difference = result;
}

static inline void enclave_mulx(limb *low, limb *high, limb left, limb right)
{
    limb lower = 0, higher = 0;

#if LIMB_BITS == 64
    __asm__("mulq %3" : "=a"(lower), "=d"(higher) : "%0"(left), "rm"(right) : "cc");
#else
    __asm__("mull %3" : "=a"(lower), "=d"(higher) : "%0"(left), "rm"(right) : "cc");
#endif
    *low = lower;
    *high = higher;
}

static inline void enclave_cmovznz(limb *chosen, uint8_t condition, limb if_zero, limb otherwise)
{
    __asm__("test %1, %1; cmovnz %2, %0" : "+r"(if_zero) : "q"(condition), "rm"(otherwise) : "cc");
    *chosen = if_zero;
}

#endif
