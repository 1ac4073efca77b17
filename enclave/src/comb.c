/* Why no addition meets two points with one x: their sum or difference is a signed sum of distinct
 * powers below 2^256, so it is a multiple of the order n only if it is n or -n, which are odd. Only
 * the last addition, of D, holds 2^0. Its sum is the scalar. Its difference is n only if the scalar
 * is n + 2D, with the signs of D opposite to those of n. D's top tooth is 2^220, where n's sign is
 * negative, so that scalar is above n. */
#include "comb.h"

#include <string.h>

#include "scalar.h"

#define BITS 256
#define LIMBS_AT_ONCE 4 /* as many as 32-bit code has registers for */

/* Gives the scalar or its negative, whichever is odd, and returns 1 for the negative.
 * Here and below, arithmetic on bits takes the place of branches, to keep the time constant. */
static limb make_odd(struct number *odd, const uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    *odd = enclave_scalar_read(scalar);

    const struct number negative = enclave_scalar_negate(*odd);
    const limb even = ~odd->limbs[0] & 1;
    const limb mask = enclave_mask_of(even);

    for (size_t i = 0; i < LIMBS; i++)
        odd->limbs[i] ^= mask & (odd->limbs[i] ^ negative.limbs[i]);
    return even;
}

/* 1 if 2^place is added, and 0 if it is taken away: the scalar's next bit up. */
static limb sign_at(const struct number *odd, size_t place)
{
    size_t bit = place + 1;

    return bit < BITS ? (odd->limbs[bit / LIMB_BITS] >> (bit % LIMB_BITS)) & 1 : 1;
}

/* Reads every entry, so that no address depends on the one that is wanted. A cmov loads its operand
 * whether it moves it or not. `from` is a place in the first entry. */
__attribute__((noinline)) static void select_limbs(limb *chosen, const void *from, limb wanted)
{
    limb a = 0, b = 0, c = 0, d = 0;

#pragma GCC unroll 32
    for (limb entry = 0; entry < COMB_ENTRIES; entry++) {
        const limb *limbs = (const void *)((const uint8_t *)from + entry * sizeof(struct affine));

        __asm__("cmp %4, %5; cmove %6, %0; cmove %7, %1; cmove %8, %2; cmove %9, %3"
                : "+&r"(a), "+&r"(b), "+&r"(c), "+&r"(d)
                : "re"(entry), "r"(wanted), "m"(limbs[0]), "m"(limbs[1]), "m"(limbs[2]),
                  "m"(limbs[3])
                : "cc");
    }
    chosen[0] = a;
    chosen[1] = b;
    chosen[2] = c;
    chosen[3] = d;
}

static void look_up(struct affine *addend, const struct number *odd, size_t row, size_t block)
{
    const limb negative = sign_at(odd, row + COMB_ROWS * block) ^ 1;
    limb entry = 0;

    for (size_t tooth = 1; tooth < COMB_TEETH; tooth++) {
        limb sign = sign_at(odd, row + COMB_ROWS * (block + COMB_BLOCKS * tooth));

        entry |= (sign ^ negative) << (tooth - 1);
    }
    for (size_t i = 0; i < LIMBS; i += LIMBS_AT_ONCE) {
        select_limbs(&addend->x[i], &enclave_comb_table[block][0].x[i], entry);
        select_limbs(&addend->y[i], &enclave_comb_table[block][0].y[i], entry);
    }
    enclave_curve_negate_y_if(addend->y, negative);
}

void enclave_comb_multiply(struct projective *product, const uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    struct number odd;
    const limb negated = make_odd(&odd, scalar);
    struct affine addend;

    look_up(&addend, &odd, COMB_ROWS - 1, COMB_BLOCKS - 1);
    memcpy(product->x, addend.x, sizeof(addend.x));
    memcpy(product->y, addend.y, sizeof(addend.y));
    enclave_field_one(product->zz);
    enclave_field_one(product->zzz);
    for (size_t step = (size_t)COMB_ROWS * COMB_BLOCKS - 1; step-- > 0;) {
        if (step % COMB_BLOCKS == COMB_BLOCKS - 1)
            enclave_curve_double(product);
        look_up(&addend, &odd, step / COMB_BLOCKS, step % COMB_BLOCKS);
        enclave_curve_add(product, &addend);
    }
    enclave_curve_negate_y_if(product->y, negated);

    /* If the copy of the scalar has changed, the point leaves the curve, which the check sees. */
    struct number again;
    make_odd(&again, scalar);
    for (size_t i = 0; i < LIMBS; i++)
        product->y[i] ^= odd.limbs[i] ^ again.limbs[i];
}
