/* P-256's field, by fiat-crypto, in Montgomery form. A result may be written over an argument. */
#ifndef ENCLAVE_FIELD_H
#define ENCLAVE_FIELD_H

#include "limbs.h"

typedef limb element[LIMBS];

void enclave_field_one(element one);
void enclave_field_add(element sum, const element left, const element right);
void enclave_field_subtract(element difference, const element left, const element right);
void enclave_field_multiply(element product, const element left, const element right);
void enclave_field_invert(element inverse, const element value);

/* Big-endian. */
void enclave_field_read(element value, const uint8_t bytes[NUMBER_SIZE]);
void enclave_field_write(uint8_t bytes[NUMBER_SIZE], const element value);

#endif
