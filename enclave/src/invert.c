/* libsecp256k1's safegcd, which takes any odd modulus. Its digits have two bits less than a limb.
 */
#include "invert.h"

/* In place of its util.h, which needs a C library. Only unused functions count zeros. */
#define SECP256K1_UTIL_H
#define SECP256K1_INLINE inline
#define SECP256K1_GNUC_EXT __extension__
#define VERIFY_CHECK(condition)
#define secp256k1_ctz32_var __builtin_ctz
#define secp256k1_ctz64_var __builtin_ctzll

#if LIMB_BITS == 64
#define SECP256K1_WIDEMUL_INT128
#define SECP256K1_INT128_NATIVE
#include <int128_impl.h>
#include <modinv64_impl.h>
typedef int64_t digit;
typedef secp256k1_modinv64_modinfo modinfo;
typedef secp256k1_modinv64_signed62 digits;
#define MODULUS_INVERSE modulus_inv62
#define INVERT secp256k1_modinv64
#else
#include <modinv32_impl.h>
typedef int32_t digit;
typedef secp256k1_modinv32_modinfo modinfo;
typedef secp256k1_modinv32_signed30 digits;
#define MODULUS_INVERSE modulus_inv30
#define INVERT secp256k1_modinv32
#endif

#define DIGIT_BITS (LIMB_BITS - 2)
#define DIGIT_MASK (~(limb)0 >> 2)

/* Digit i has the top 2i bits of limb i - 1, and then the low bits of limb i. */
static digits to_digits(const limb value[LIMBS])
{
    digits result;
    limb carried = 0;

    for (size_t i = 0; i < LIMBS; i++) {
        result.v[i] = (digit)((carried | value[i] << (2 * i)) & DIGIT_MASK);
        carried = value[i] >> (DIGIT_BITS - 2 * i);
    }
    result.v[LIMBS] = (digit)carried;
    return result;
}

void enclave_invert(limb inverse[LIMBS], const limb value[LIMBS], const struct modulus *modulus)
{
    const modinfo info = {
        .modulus = to_digits(modulus->value),
        .MODULUS_INVERSE = (limb)modulus->inverse & DIGIT_MASK,
    };
    digits result = to_digits(value);

    INVERT(&result, &info);
    for (size_t i = 0; i < LIMBS; i++)
        inverse[i] = (limb)result.v[i] >> (2 * i) | (limb)result.v[i + 1] << (DIGIT_BITS - 2 * i);
}
