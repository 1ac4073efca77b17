#include "fiat_primitives.h"

#include "compare.h"
#include "invert.h"
#include "scalar.h"

#if LIMB_BITS == 64
#include <np256_64.h>
#else
#include <np256_32.h>
#endif

static const struct modulus order = {
    .value = NUMBER(0xffffffff00000000, 0xffffffffffffffff, 0xbce6faada7179e84, 0xf3b9cac2fc632551),
    .inverse = 0x332e375511ff43b1,
};

ONE_COPY struct number enclave_scalar_add(struct number left, struct number right)
{
    fiat_np256_add(left.limbs, left.limbs, right.limbs);
    return left;
}

/* An addition ends by taking the order away if it can, and 2^256 is below twice the order. */
struct number enclave_scalar_read(const uint8_t bytes[NUMBER_SIZE])
{
    struct number value;

    enclave_limbs_read(value.limbs, bytes);
    return enclave_scalar_add(value, (struct number){{0}});
}

void enclave_scalar_write(uint8_t bytes[NUMBER_SIZE], struct number value)
{
    enclave_limbs_write(bytes, value.limbs);
}

/* Divides by R, which is 2^256. */
ONE_COPY static void montgomery_multiply(limb product[LIMBS], const limb factor[LIMBS])
{
    fiat_np256_mul(product, product, factor);
}

struct number enclave_scalar_multiply(struct number left, struct number right)
{
    static const limb r_squared[LIMBS] =
        NUMBER(0x66e12d94f3d95620, 0x2845b2392b6bec59, 0x4699799c49bd6fa6, 0x83244c95be79eea2);

    montgomery_multiply(left.limbs, right.limbs);
    montgomery_multiply(left.limbs, r_squared);
    return left;
}

struct number enclave_scalar_negate(struct number value)
{
    fiat_np256_opp(value.limbs, value.limbs);
    return value;
}

struct number enclave_scalar_invert(struct number value)
{
    enclave_invert(value.limbs, value.limbs, &order);
    return value;
}

bool enclave_scalar_equal(struct number left, struct number right)
{
    return enclave_secrets_equal(&left, &right, sizeof(left));
}

/* Subtracts the order, and looks only at the last borrow. */
bool enclave_scalar_in_range(const uint8_t bytes[NUMBER_SIZE])
{
    limb value[LIMBS], unused = 0, bits = 0;
    uint8_t borrow = 0;

    enclave_limbs_read(value, bytes);
    for (size_t i = 0; i < LIMBS; i++) {
        enclave_subborrowx(&unused, &borrow, borrow, value[i], order.value[i]);
        bits |= value[i];
    }
    return enclave_public_verdict(borrow & (bits != 0));
}
