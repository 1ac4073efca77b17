/* Points of P-256. None is ever the point at infinity. */
#ifndef ENCLAVE_CURVE_H
#define ENCLAVE_CURVE_H

#include <enclave/mailslot.h>

#include "field.h"

struct affine {
    element x, y;
};

/* Stands for (x / z^2, y / z^3). */
struct jacobian {
    element x, y, z;
};

void enclave_curve_negate_y_if(element y, limb bit);
void enclave_curve_invert_z(element inverse, const element z);
void enclave_curve_double(struct jacobian *point);

/* The two must not share their x. If they do, z becomes zero, which no check accepts. */
void enclave_curve_add(struct jacobian *sum, const struct affine *addend);

/* As an uncompressed SEC 1 point. */
void enclave_curve_write(uint8_t bytes[MAILSLOT_PUBLIC_KEY_SIZE], const struct jacobian *point,
                         const element z_inverse);

#endif
