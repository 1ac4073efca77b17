#include "curve.h"

#include <stddef.h>

#include "modular.h"

#define add enclave_field_add
#define subtract enclave_field_subtract
#define multiply enclave_field_multiply
#define square enclave_field_square

#define UNCOMPRESSED 4

void enclave_curve_negate_y_if(element y, limb bit)
{
    static const element zero = {0};
    const limb mask = enclave_mask_of(bit);
    element negated;

    subtract(negated, zero, y);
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

    square(t, point->z);
    subtract(m, point->x, t);
    add(t, point->x, t);
    multiply(t, m, t);
    add(m, t, t);
    add(m, m, t);

    add(t, point->y, point->y);
    multiply(point->z, point->z, t);
    multiply(t, t, point->y); /* 2y^2 */
    add(s, t, t);
    multiply(t, t, s);        /* 8y^4 */
    multiply(s, s, point->x); /* 4xy^2 */

    square(point->x, m);
    subtract(point->x, point->x, s);
    subtract(point->x, point->x, s);
    subtract(s, s, point->x);
    multiply(s, s, m);
    subtract(point->y, s, t);
}

/* The chord's slope is rise / (run * z). */
void enclave_curve_add(struct jacobian *sum, const struct affine *addend)
{
    element run, rise, cube, scaled_x;

    square(rise, sum->z);
    multiply(run, rise, addend->x);
    subtract(run, run, sum->x);
    multiply(rise, rise, sum->z);
    multiply(rise, rise, addend->y);
    subtract(rise, rise, sum->y);

    multiply(sum->z, sum->z, run);
    square(scaled_x, run);
    multiply(cube, scaled_x, run);
    multiply(scaled_x, scaled_x, sum->x);

    square(sum->x, rise);
    subtract(sum->x, sum->x, cube);
    subtract(sum->x, sum->x, scaled_x);
    subtract(sum->x, sum->x, scaled_x);

    subtract(scaled_x, scaled_x, sum->x);
    multiply(rise, rise, scaled_x);
    multiply(cube, cube, sum->y);
    subtract(sum->y, rise, cube);
}

void enclave_curve_write(uint8_t bytes[MAILSLOT_PUBLIC_KEY_SIZE], const struct jacobian *point,
                         const element z_inverse)
{
    element scale, coordinate;

    bytes[0] = UNCOMPRESSED;
    square(scale, z_inverse);
    multiply(coordinate, point->x, scale);
    enclave_field_write(bytes + 1, coordinate);
    multiply(scale, scale, z_inverse);
    multiply(coordinate, point->y, scale);
    enclave_field_write(bytes + 1 + FIELD_SIZE, coordinate);
}
