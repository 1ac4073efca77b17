#include "fiat_primitives.h"

#include "field.h"
#include "invert.h"

#if LIMB_BITS == 64
#include <p256_64.h>
#else
#include <p256_32.h>
#endif

static const struct modulus prime = {
    .value = NUMBER(0xffffffff00000001, 0, 0x00000000ffffffff, 0xffffffffffffffff),
    .inverse = 0xffffffffffffffff,
};

void enclave_field_one(element one)
{
    fiat_p256_set_one(one);
}

ONE_COPY void enclave_field_add(element sum, const element left, const element right)
{
    fiat_p256_add(sum, left, right);
}

ONE_COPY void enclave_field_subtract(element difference, const element left, const element right)
{
    fiat_p256_sub(difference, left, right);
}

/* It squares too, as fiat-crypto's own squaring is hardly shorter. */
ONE_COPY void enclave_field_multiply(element product, const element left, const element right)
{
    fiat_p256_mul(product, left, right);
}

/* xR becomes 1 / xR, and then R / x. */
void enclave_field_invert(element inverse, const element value)
{
    static const element r_cubed =
        NUMBER(0x0000001800000001, 0x00000005fffffffc, 0xffffffedfffffff7, 0xfffffffd0000000a);

    enclave_invert(inverse, value, &prime);
    enclave_field_multiply(inverse, inverse, r_cubed);
}

void enclave_field_read(element value, const uint8_t bytes[NUMBER_SIZE])
{
    static const element r_squared =
        NUMBER(0x00000004fffffffd, 0xfffffffffffffffe, 0xfffffffbffffffff, 0x0000000000000003);

    enclave_limbs_read(value, bytes);
    enclave_field_multiply(value, value, r_squared);
}

void enclave_field_write(uint8_t bytes[NUMBER_SIZE], const element value)
{
    static const element plain_one = {1};
    element plain;

    enclave_field_multiply(plain, value, plain_one);
    enclave_limbs_write(bytes, plain);
}
