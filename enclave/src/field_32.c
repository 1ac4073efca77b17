#include "field.h"

#if FIELD_LIMBS == 9

#include <inner.h>

/* BearSSL keeps this arithmetic private to one file. With the file's only export made static, the
 * compiler drops all that is not used here. */
#pragma GCC diagnostic ignored "-Wold-style-declaration"
#define br_ec_p256_m31 static __attribute__((unused)) unused_curve
#include <ec/ec_p256_m31.c> /* NOLINT(bugprone-suspicious-include) */

void enclave_field_one(element one)
{
    memset(one, 0, sizeof(element));
    one[0] = 1;
}

void enclave_field_add(element sum, const element left, const element right)
{
    add_f256(sum, left, right);
}

void enclave_field_subtract(element difference, const element left, const element right)
{
    sub_f256(difference, left, right);
}

void enclave_field_multiply(element product, const element left, const element right)
{
    mul_f256(product, left, right);
}

void enclave_field_square(element square, const element value)
{
    square_f256(square, value);
}

void enclave_field_read(element value, const uint8_t bytes[FIELD_SIZE])
{
    value[FIELD_LIMBS - 1] = be8_to_le30(value, bytes, FIELD_SIZE);
}

void enclave_field_write(uint8_t bytes[FIELD_SIZE], const element value)
{
    element reduced;

    memcpy(reduced, value, sizeof(reduced));
    reduce_final_f256(reduced);
    le30_to_be8(bytes, FIELD_SIZE, reduced);
}

#endif
