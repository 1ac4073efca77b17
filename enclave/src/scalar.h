/* Arithmetic modulo the order of P-256's group, by fiat-crypto. */
#ifndef ENCLAVE_SCALAR_H
#define ENCLAVE_SCALAR_H

#include <stdbool.h>

#include "limbs.h"

struct number {
    limb limbs[LIMBS];
};

/* Big-endian. What is read is reduced. */
struct number enclave_scalar_read(const uint8_t bytes[NUMBER_SIZE]);
void enclave_scalar_write(uint8_t bytes[NUMBER_SIZE], struct number value);

struct number enclave_scalar_add(struct number left, struct number right);
struct number enclave_scalar_multiply(struct number left, struct number right);
struct number enclave_scalar_negate(struct number value);
struct number enclave_scalar_invert(struct number value);

/* Both answers are made public. In range is above zero, and below the order. */
bool enclave_scalar_equal(struct number left, struct number right);
bool enclave_scalar_in_range(const uint8_t bytes[NUMBER_SIZE]);

#endif
