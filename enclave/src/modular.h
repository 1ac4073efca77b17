/* Arithmetic modulo a 256-bit prime, in constant time. */
#ifndef ENCLAVE_MODULAR_H
#define ENCLAVE_MODULAR_H

#include <stdbool.h>
#include <stdint.h>

#define NUMBER_SIZE 32

/* BearSSL's form: a length, then 31 bits a word. */
struct number {
    uint32_t words[10];
};

/* Big-endian. The prime's top bit must be set. */
struct prime {
    uint8_t bytes[NUMBER_SIZE];
    uint8_t r_squared[NUMBER_SIZE]; /* modulo the prime, for BearSSL's R of 2^279 */
};

extern const struct prime enclave_p256_field;
extern const struct prime enclave_p256_order;

struct modulus {
    struct number prime;
    struct number r_squared;
    uint32_t montgomery_factor;
};

struct modulus enclave_modulus(const struct prime *prime);

/* Bytes are big-endian. */
struct number enclave_mod_read(const uint8_t bytes[NUMBER_SIZE], const struct modulus *modulus);
void enclave_mod_write(uint8_t bytes[NUMBER_SIZE], struct number value);

struct number enclave_mod_add(struct number left, struct number right,
                              const struct modulus *modulus);
struct number enclave_mod_multiply(struct number left, struct number right,
                                   const struct modulus *modulus);
/* The inverse of zero is arbitrary. */
struct number enclave_mod_invert(struct number value, const struct modulus *modulus);

/* The answer is made public. */
bool enclave_mod_equal(struct number left, struct number right);

#endif
