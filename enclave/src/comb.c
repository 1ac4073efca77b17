/* Why no addition meets two points with one x: their sum or difference is a signed sum of distinct
 * powers below 2^256, so it is a multiple of the order n only if it is n or -n, which are odd. Only
 * the last addition, of D, holds 2^0. Its sum is the scalar. Its difference is n only if the scalar
 * is n + 2D, with the signs of D opposite to those of n. D's top tooth is 2^208, where n's sign is
 * negative, so that scalar is above n. */
#include "comb.h"

#include <stddef.h>
#include <string.h>

#include "modular.h"

#define BITS 256

/* Writes the scalar or its negative, whichever is odd, and returns 1 for the negative.
 * Here and below, arithmetic on bits takes the place of branches, to keep the time constant. */
static limb make_odd(uint8_t odd[ENCLAVE_SCALAR_SIZE], const uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    const limb even = ~(limb)scalar[ENCLAVE_SCALAR_SIZE - 1] & 1;
    const uint8_t mask = (uint8_t)enclave_mask_of(even);
    uint32_t borrow = 0;

    for (size_t i = ENCLAVE_SCALAR_SIZE; i-- > 0;) {
        uint32_t negative = (uint32_t)enclave_p256_order.bytes[i] - scalar[i] - borrow;

        borrow = negative >> 31;
        odd[i] = (uint8_t)((negative & mask) | (scalar[i] & (uint8_t)~mask));
    }
    return even;
}

/* 1 if 2^place is added, and 0 if it is taken away: the scalar's next bit up. */
static limb sign_at(const uint8_t odd[ENCLAVE_SCALAR_SIZE], size_t place)
{
    size_t bit = place + 1;

    return bit < BITS ? ((limb)odd[ENCLAVE_SCALAR_SIZE - 1 - bit / 8] >> (bit % 8)) & 1 : 1;
}

/* Reads every entry, so that no address depends on the one that is wanted. */
static void select_entry(struct affine *chosen, const struct affine entries[COMB_ENTRIES],
                         limb wanted)
{
    struct affine found = {{0}, {0}};

    for (limb entry = 0; entry < COMB_ENTRIES; entry++) {
        const limb mask = enclave_mask_of(((entry ^ wanted) - 1) >> (8 * sizeof(limb) - 1));

#pragma GCC unroll 9
        for (size_t i = 0; i < FIELD_LIMBS; i++) {
            found.x[i] |= entries[entry].x[i] & mask;
            found.y[i] |= entries[entry].y[i] & mask;
        }
    }
    *chosen = found;
}

static void look_up(struct affine *addend, const uint8_t odd[ENCLAVE_SCALAR_SIZE], size_t row,
                    size_t block)
{
    const limb negative = sign_at(odd, row + COMB_ROWS * block) ^ 1;
    limb entry = 0;

    for (size_t tooth = 1; tooth < COMB_TEETH; tooth++) {
        limb sign = sign_at(odd, row + COMB_ROWS * (block + COMB_BLOCKS * tooth));

        entry |= (sign ^ negative) << (tooth - 1);
    }
    select_entry(addend, enclave_comb_table[block], entry);
    enclave_curve_negate_y_if(addend->y, negative);
}

void enclave_comb_multiply(struct jacobian *product, const uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    uint8_t odd[ENCLAVE_SCALAR_SIZE];
    const limb negated = make_odd(odd, scalar);
    struct affine addend;

    look_up(&addend, odd, COMB_ROWS - 1, COMB_BLOCKS - 1);
    memcpy(product->x, addend.x, sizeof(addend.x));
    memcpy(product->y, addend.y, sizeof(addend.y));
    enclave_field_one(product->z);
    for (size_t step = (size_t)COMB_ROWS * COMB_BLOCKS - 1; step-- > 0;) {
        if (step % COMB_BLOCKS == COMB_BLOCKS - 1)
            enclave_curve_double(product);
        look_up(&addend, odd, step / COMB_BLOCKS, step % COMB_BLOCKS);
        enclave_curve_add(product, &addend);
    }
    enclave_curve_negate_y_if(product->y, negated);
}
