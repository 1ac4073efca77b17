#include "curve.h"

#include <stddef.h>

#include "modular.h"

#define UNCOMPRESSED 4

void enclave_curve_negate_y_if(element y, limb bit)
{
    static const element zero = {0};
    const limb mask = enclave_mask_of(bit);
    element negated;

    enclave_field_subtract(negated, zero, y);
    for (size_t i = 0; i < FIELD_LIMBS; i++)
        y[i] ^= mask & (y[i] ^ negated[i]);
}

/* BearSSL's binary division takes a fraction of the time of a power. */
void enclave_curve_invert_z(element inverse, const element z)
{
    const struct modulus p = enclave_modulus(&enclave_p256_field);
    uint8_t bytes[FIELD_SIZE];

    enclave_field_write(bytes, z);
    enclave_mod_write(bytes, enclave_mod_invert(enclave_mod_read(bytes, &p), &p));
    enclave_field_read(inverse, bytes);
}

/* With a = -3, the tangent's slope is m / 2yz for m = 3(x - z^2)(x + z^2). */
void enclave_curve_double(struct jacobian *point)
{
    element m, s, t;

    enclave_field_square(t, point->z);
    enclave_field_subtract(m, point->x, t);
    enclave_field_add(t, point->x, t);
    enclave_field_multiply(t, m, t);
    enclave_field_add(m, t, t);
    enclave_field_add(m, m, t);

    enclave_field_add(t, point->y, point->y);
    enclave_field_multiply(point->z, point->z, t);
    enclave_field_multiply(t, t, point->y); /* 2y^2 */
    enclave_field_add(s, t, t);
    enclave_field_multiply(t, t, s);        /* 8y^4 */
    enclave_field_multiply(s, s, point->x); /* 4xy^2 */

    enclave_field_square(point->x, m);
    enclave_field_subtract(point->x, point->x, s);
    enclave_field_subtract(point->x, point->x, s);
    enclave_field_subtract(s, s, point->x);
    enclave_field_multiply(s, s, m);
    enclave_field_subtract(point->y, s, t);
}

/* The chord's slope is rise / (run * z). */
void enclave_curve_add(struct jacobian *sum, const struct affine *addend)
{
    element run, rise, cube, scaled_x;

    enclave_field_square(rise, sum->z);
    enclave_field_multiply(run, rise, addend->x);
    enclave_field_subtract(run, run, sum->x);
    enclave_field_multiply(rise, rise, sum->z);
    enclave_field_multiply(rise, rise, addend->y);
    enclave_field_subtract(rise, rise, sum->y);

    enclave_field_multiply(sum->z, sum->z, run);
    enclave_field_square(scaled_x, run);
    enclave_field_multiply(cube, scaled_x, run);
    enclave_field_multiply(scaled_x, scaled_x, sum->x);

    enclave_field_square(sum->x, rise);
    enclave_field_subtract(sum->x, sum->x, cube);
    enclave_field_subtract(sum->x, sum->x, scaled_x);
    enclave_field_subtract(sum->x, sum->x, scaled_x);

    enclave_field_subtract(scaled_x, scaled_x, sum->x);
    enclave_field_multiply(rise, rise, scaled_x);
    enclave_field_multiply(cube, cube, sum->y);
    enclave_field_subtract(sum->y, rise, cube);
}

void enclave_curve_write(uint8_t bytes[MAILSLOT_PUBLIC_KEY_SIZE], const struct jacobian *point,
                         const element z_inverse)
{
    element scale, coordinate;

    bytes[0] = UNCOMPRESSED;
    enclave_field_square(scale, z_inverse);
    enclave_field_multiply(coordinate, point->x, scale);
    enclave_field_write(bytes + 1, coordinate);
    enclave_field_multiply(scale, scale, z_inverse);
    enclave_field_multiply(coordinate, point->y, scale);
    enclave_field_write(bytes + 1 + FIELD_SIZE, coordinate);
}
