#include "curve.h"

#define UNCOMPRESSED 4

void enclave_curve_negate_y_if(element y, limb bit)
{
    static const element zero = {0};
    const limb mask = enclave_mask_of(bit);
    element negated;

    enclave_field_subtract(negated, zero, y);
#pragma GCC unroll 8
    for (size_t i = 0; i < LIMBS; i++)
        y[i] ^= mask & (y[i] ^ negated[i]);
}

/* With a = -3, the tangent's slope is m / 2yz for m = 3(x - zz)(x + zz). */
void enclave_curve_double(struct projective *point)
{
    element m, square, cube, t;

    enclave_field_subtract(m, point->x, point->zz);
    enclave_field_add(t, point->x, point->zz);
    enclave_field_multiply(t, m, t);
    enclave_field_add(m, t, t);
    enclave_field_add(m, m, t);

    enclave_field_add(t, point->y, point->y);
    enclave_field_multiply(square, t, t);
    enclave_field_multiply(cube, square, t);
    enclave_field_multiply(point->zz, point->zz, square);
    enclave_field_multiply(point->zzz, point->zzz, cube);
    enclave_field_multiply(t, point->x, square); /* 4xy^2 */

    enclave_field_multiply(point->x, m, m);
    enclave_field_subtract(point->x, point->x, t);
    enclave_field_subtract(point->x, point->x, t);

    enclave_field_subtract(t, t, point->x);
    enclave_field_multiply(t, t, m);
    enclave_field_multiply(cube, cube, point->y);
    enclave_field_subtract(point->y, t, cube);
}

/* The chord's slope is rise / (run * z). */
void enclave_curve_add(struct projective *sum, const struct affine *addend)
{
    element run, rise, cube, scaled_x;

    enclave_field_multiply(run, sum->zz, addend->x);
    enclave_field_subtract(run, run, sum->x);
    enclave_field_multiply(rise, sum->zzz, addend->y);
    enclave_field_subtract(rise, rise, sum->y);

    enclave_field_multiply(scaled_x, run, run);
    enclave_field_multiply(cube, scaled_x, run);
    enclave_field_multiply(sum->zz, sum->zz, scaled_x);
    enclave_field_multiply(sum->zzz, sum->zzz, cube);
    enclave_field_multiply(scaled_x, scaled_x, sum->x);

    enclave_field_multiply(sum->x, rise, rise);
    enclave_field_subtract(sum->x, sum->x, cube);
    enclave_field_subtract(sum->x, sum->x, scaled_x);
    enclave_field_subtract(sum->x, sum->x, scaled_x);

    enclave_field_subtract(scaled_x, scaled_x, sum->x);
    enclave_field_multiply(rise, rise, scaled_x);
    enclave_field_multiply(cube, cube, sum->y);
    enclave_field_subtract(sum->y, rise, cube);
}

void enclave_curve_write(uint8_t bytes[MAILSLOT_PUBLIC_KEY_SIZE], const struct projective *point,
                         const element zzz_inverse)
{
    element scale, coordinate;

    bytes[0] = UNCOMPRESSED;
    enclave_field_multiply(scale, point->zz, zzz_inverse); /* 1 / z */
    enclave_field_multiply(scale, scale, scale);
    enclave_field_multiply(coordinate, point->x, scale);
    enclave_field_write(bytes + 1, coordinate);
    enclave_field_multiply(coordinate, point->y, zzz_inverse);
    enclave_field_write(bytes + 1 + NUMBER_SIZE, coordinate);
}
