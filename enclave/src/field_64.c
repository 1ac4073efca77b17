#include "field.h"

#if FIELD_LIMBS == 4

#include <stddef.h>

#include <p256_64.h>

/* Inlined more than once, a multiplication would crowd the SMI handler. */
#define ONE_COPY __attribute__((noinline, flatten))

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

ONE_COPY void enclave_field_multiply(element product, const element left, const element right)
{
    fiat_p256_mul(product, left, right);
}

ONE_COPY void enclave_field_square(element square, const element value)
{
    fiat_p256_square(square, value);
}

void enclave_field_read(element value, const uint8_t bytes[FIELD_SIZE])
{
    static const element r_squared = {3, 0xfffffffbffffffff, 0xfffffffffffffffe, 0x4fffffffd};
    element plain = {0};

    for (size_t i = 0; i < FIELD_SIZE; i++)
        plain[i / sizeof(limb)] |= (limb)bytes[FIELD_SIZE - 1 - i] << (8 * (i % sizeof(limb)));
    enclave_field_multiply(value, plain, r_squared);
}

void enclave_field_write(uint8_t bytes[FIELD_SIZE], const element value)
{
    static const element plain_one = {1};
    element plain;

    enclave_field_multiply(plain, value, plain_one);
    for (size_t i = 0; i < FIELD_SIZE; i++)
        bytes[FIELD_SIZE - 1 - i] = (uint8_t)(plain[i / sizeof(limb)] >> (8 * (i % sizeof(limb))));
}

#endif
