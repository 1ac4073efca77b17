/* Points of P-256. None is ever the point at infinity. */
#ifndef ENCLAVE_CURVE_H
#define ENCLAVE_CURVE_H

#include <enclave/mailslot.h>

#include "field.h"

struct affine {
    element x, y;
};

/* Stands for (x / zz, y / zzz), where zz and zzz are the square and the cube of some z. */
struct projective {
    element x, y, zz, zzz;
};

void enclave_curve_negate_y_if(element y, limb bit);
void enclave_curve_double(struct projective *point);

/* The two must not share their x. If they do, zzz becomes zero, which no check accepts. */
void enclave_curve_add(struct projective *sum, const struct affine *addend);

/* As an uncompressed SEC 1 point. */
void enclave_curve_write(uint8_t bytes[MAILSLOT_PUBLIC_KEY_SIZE], const struct projective *point,
                         const element zzz_inverse);

#endif
