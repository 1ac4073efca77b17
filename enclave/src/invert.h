#ifndef ENCLAVE_INVERT_H
#define ENCLAVE_INVERT_H

#include "limbs.h"

struct modulus {
    limb value[LIMBS]; /* odd */
    uint64_t inverse;  /* of the value, modulo 2^64 */
};

/* In constant time. The value must be below the modulus, and the inverse of zero is zero. */
void enclave_invert(limb inverse[LIMBS], const limb value[LIMBS], const struct modulus *modulus);

#endif
