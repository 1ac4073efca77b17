/* Finds faults in signing with five multiplications, where verifying would take thousands. It reads
 * only bytes, so it holds however the signature was computed. */
#include "p256_check.h"

#include "compare.h"
#include "field.h"
#include "scalar.h"

static const uint8_t curve_b[NUMBER_SIZE] = {
    0x5a, 0xc6, 0x35, 0xd8, 0xaa, 0x3a, 0x93, 0xe7, 0xb3, 0xeb, 0xbd, 0x55, 0x76, 0x98, 0x86, 0xbc,
    0x65, 0x1d, 0x06, 0xb0, 0xcc, 0x53, 0xb0, 0xf6, 0x3b, 0xce, 0x3c, 0x3e, 0x27, 0xd2, 0x60, 0x4b,
};

/* y^2 + 3x = x^3 + b. A fault in a table or a coordinate all but surely leaves the curve. */
static bool on_curve(const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    element x, y, left, right;

    enclave_field_read(x, point + 1);
    enclave_field_read(y, point + 1 + NUMBER_SIZE);
    enclave_field_multiply(left, y, y);
    for (int i = 0; i < 3; i++)
        enclave_field_add(left, left, x);
    enclave_field_multiply(right, x, x);
    enclave_field_multiply(x, right, x);
    enclave_field_read(right, curve_b);
    enclave_field_add(right, right, x);
    return enclave_secrets_equal(left, right, sizeof(left));
}

bool enclave_p256_check(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                        const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                        const uint8_t nonce[ENCLAVE_SCALAR_SIZE],
                        const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE],
                        const uint8_t signature[MAILSLOT_SIGNATURE_SIZE])
{
    struct number r = enclave_scalar_read(signature);
    struct number s = enclave_scalar_read(signature + NUMBER_SIZE);
    struct number sk = enclave_scalar_multiply(s, enclave_scalar_read(nonce));
    struct number rd = enclave_scalar_multiply(r, enclave_scalar_read(scalar));

    return on_curve(point) && enclave_scalar_equal(r, enclave_scalar_read(point + 1)) &&
           enclave_scalar_equal(sk, enclave_scalar_add(enclave_scalar_read(digest), rd));
}
