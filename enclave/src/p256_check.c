/* Finds faults in signing with five multiplications, where verifying would take thousands. It reads
 * only bytes, so it holds however the signature was computed. */
#include "p256_check.h"

#include "modular.h"

static const uint8_t curve_b[NUMBER_SIZE] = {
    0x5a, 0xc6, 0x35, 0xd8, 0xaa, 0x3a, 0x93, 0xe7, 0xb3, 0xeb, 0xbd, 0x55, 0x76, 0x98, 0x86, 0xbc,
    0x65, 0x1d, 0x06, 0xb0, 0xcc, 0x53, 0xb0, 0xf6, 0x3b, 0xce, 0x3c, 0x3e, 0x27, 0xd2, 0x60, 0x4b,
};

/* y^2 + 3x = x^3 + b. A fault in a table or a coordinate all but surely leaves the curve. */
static bool on_curve(const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    const struct modulus p = enclave_modulus(&enclave_p256_field);
    struct number x = enclave_mod_read(point + 1, &p);
    struct number y = enclave_mod_read(point + 1 + NUMBER_SIZE, &p);
    struct number thrice = enclave_mod_add(enclave_mod_add(x, x, &p), x, &p);
    struct number cube = enclave_mod_multiply(enclave_mod_multiply(x, x, &p), x, &p);

    return enclave_mod_equal(enclave_mod_add(enclave_mod_multiply(y, y, &p), thrice, &p),
                             enclave_mod_add(cube, enclave_mod_read(curve_b, &p), &p));
}

bool enclave_p256_check(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                        const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                        const uint8_t nonce[ENCLAVE_SCALAR_SIZE],
                        const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE],
                        const uint8_t signature[MAILSLOT_SIGNATURE_SIZE])
{
    const struct modulus n = enclave_modulus(&enclave_p256_order);
    struct number r = enclave_mod_read(signature, &n);
    struct number s = enclave_mod_read(signature + NUMBER_SIZE, &n);
    struct number sk = enclave_mod_multiply(s, enclave_mod_read(nonce, &n), &n);
    struct number rd = enclave_mod_multiply(r, enclave_mod_read(scalar, &n), &n);

    return on_curve(point) && enclave_mod_equal(r, enclave_mod_read(point + 1, &n)) &&
           enclave_mod_equal(sk, enclave_mod_add(enclave_mod_read(digest, &n), rd, &n));
}
