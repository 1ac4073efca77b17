#include "modular.h"

#include <inner.h>

#include "compare.h"

const struct prime enclave_p256_field = {
    .bytes = {0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00,
              0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0xff, 0xff,
              0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff},
    .r_squared = {0x00, 0x00, 0xbf, 0xff, 0xff, 0xfe, 0xbf, 0xff, 0xff, 0xff, 0xbf,
                  0xff, 0xff, 0xfe, 0xff, 0xff, 0xff, 0xfe, 0x80, 0x00, 0x00, 0x00,
                  0x00, 0x00, 0x00, 0x00, 0xc0, 0x00, 0x00, 0x01, 0x40, 0x00},
};

const struct prime enclave_p256_order = {
    .bytes = {0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x00, 0x00, 0xff, 0xff, 0xff,
              0xff, 0xff, 0xff, 0xff, 0xff, 0xbc, 0xe6, 0xfa, 0xad, 0xa7, 0x17,
              0x9e, 0x84, 0xf3, 0xb9, 0xca, 0xc2, 0xfc, 0x63, 0x25, 0x51},
    .r_squared = {0xa0, 0xed, 0x47, 0x07, 0x21, 0x28, 0xf4, 0x2c, 0xfb, 0x16, 0x58,
                  0x64, 0x1d, 0xaa, 0xd4, 0x74, 0x30, 0xc9, 0x25, 0x80, 0xc1, 0xa4,
                  0xa9, 0xe1, 0x34, 0x7c, 0xd4, 0x6a, 0xb2, 0x1e, 0x6c, 0xf2},
};

struct modulus enclave_modulus(const struct prime *prime)
{
    struct modulus modulus;

    br_i31_decode(modulus.prime.words, prime->bytes, NUMBER_SIZE);
    br_i31_decode(modulus.r_squared.words, prime->r_squared, NUMBER_SIZE);
    modulus.r_squared.words[0] = modulus.prime.words[0];
    modulus.montgomery_factor = br_i31_ninv31(modulus.prime.words[1]);
    return modulus;
}

/* For a value below twice the prime, which nine words have room for. */
static struct number reduce(struct number value, const struct modulus *modulus)
{
    uint32_t below = br_i31_sub(value.words, modulus->prime.words, 0);

    br_i31_sub(value.words, modulus->prime.words, NOT(below));
    return value;
}

struct number enclave_mod_read(const uint8_t bytes[NUMBER_SIZE], const struct modulus *modulus)
{
    struct number value;

    br_i31_decode(value.words, bytes, NUMBER_SIZE);
    /* Loops run to this length, so it must not be the value's own. */
    value.words[0] = modulus->prime.words[0];
    return reduce(value, modulus);
}

void enclave_mod_write(uint8_t bytes[NUMBER_SIZE], struct number value)
{
    br_i31_encode(bytes, NUMBER_SIZE, value.words);
}

struct number enclave_mod_add(struct number left, struct number right,
                              const struct modulus *modulus)
{
    br_i31_add(left.words, right.words, 1);
    return reduce(left, modulus);
}

struct number enclave_mod_multiply(struct number left, struct number right,
                                   const struct modulus *modulus)
{
    struct number product;

    br_i31_montymul(product.words, left.words, right.words, modulus->prime.words,
                    modulus->montgomery_factor);
    br_i31_montymul(left.words, product.words, modulus->r_squared.words, modulus->prime.words,
                    modulus->montgomery_factor);
    return left;
}

struct number enclave_mod_invert(struct number value, const struct modulus *modulus)
{
    struct number quotient = {{modulus->prime.words[0], 1}};
    uint32_t scratch[3 * sizeof(value.words) / sizeof(value.words[0])];

    br_i31_moddiv(quotient.words, value.words, modulus->prime.words, modulus->montgomery_factor,
                  scratch);
    return quotient;
}

bool enclave_mod_equal(struct number left, struct number right)
{
    return enclave_secrets_equal(&left, &right, sizeof(left));
}
