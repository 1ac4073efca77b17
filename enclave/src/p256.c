#include "p256.h"

#include <string.h>

#include "comb.h"
#include "compare.h"
#include "declassify.h"
#include "modular.h"
#include "nonce.h"
#include "p256_check.h"

/* The signatures that share their two inversions. More would save little, and cost stack that
 * every request must wipe. */
#define GROUP 8

/* Montgomery's trick: the inverse of a product, and the products so far, give each inverse. */
struct pending {
    uint8_t nonce[ENCLAVE_SCALAR_SIZE];
    struct number digest; /* read once, so that a nonce is never that of another digest */
    struct jacobian point;
    element z_so_far;
    struct number nonces_so_far;
};

struct inverses {
    element z;
    struct number nonce;
};

uint32_t enclave_p256_word_bits(void)
{
    return 8 * sizeof(limb);
}

bool enclave_p256_public_key(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                             uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    struct jacobian product;
    element z_inverse;

    if (!enclave_scalar_in_range(scalar))
        return false;
    enclave_comb_multiply(&product, scalar);
    enclave_curve_invert_z(z_inverse, product.z);
    enclave_curve_write(point, &product, z_inverse);
    enclave_declassify(point, MAILSLOT_PUBLIC_KEY_SIZE);
    return true;
}

static bool begin_signature(struct pending *work, const struct pending *earlier,
                            const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                            const uint8_t digest[MAILSLOT_DIGEST_SIZE], uint64_t serial,
                            const struct modulus *n)
{
    uint8_t reduced[NUMBER_SIZE];
    uint8_t again[ENCLAVE_SCALAR_SIZE];

    work->digest = enclave_mod_read(digest, n);
    enclave_mod_write(reduced, work->digest);
    if (!enclave_nonce_derive(scalar, reduced, serial, work->nonce))
        return false;
    /* Again, as a fault could leave the key out of the nonce, and no later check would see it. */
    if (!enclave_nonce_derive(scalar, reduced, serial, again))
        return false;
    if (!enclave_secrets_equal(work->nonce, again, sizeof(again)))
        return false;
    /* The nonce is read here, for the point, and by the check: a change between two will show. */
    work->nonces_so_far = enclave_mod_read(work->nonce, n);
    enclave_comb_multiply(&work->point, work->nonce);
    memcpy(work->z_so_far, work->point.z, sizeof(element));
    if (earlier) {
        work->nonces_so_far = enclave_mod_multiply(work->nonces_so_far, earlier->nonces_so_far, n);
        enclave_field_multiply(work->z_so_far, work->z_so_far, earlier->z_so_far);
    }
    return true;
}

/* Takes the last one's own inverses out of those of the products. */
static struct inverses split_inverses(struct inverses *shared, const struct pending *last,
                                      const struct pending *earlier, const struct modulus *n)
{
    struct inverses own = *shared;

    if (earlier) {
        enclave_field_multiply(own.z, own.z, earlier->z_so_far);
        own.nonce = enclave_mod_multiply(own.nonce, earlier->nonces_so_far, n);
        enclave_field_multiply(shared->z, shared->z, last->point.z);
        shared->nonce = enclave_mod_multiply(shared->nonce, enclave_mod_read(last->nonce, n), n);
    }
    return own;
}

static bool finish_signature(const struct pending *work, const struct inverses *inverses,
                             const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                             const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                             uint8_t signature[MAILSLOT_SIGNATURE_SIZE], const struct modulus *n)
{
    uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE];
    uint8_t unchecked[MAILSLOT_SIGNATURE_SIZE];

    enclave_curve_write(point, &work->point, inverses->z);

    struct number r = enclave_mod_read(point + 1, n);
    struct number rd = enclave_mod_multiply(r, enclave_mod_read(scalar, n), n);
    struct number sum = enclave_mod_add(work->digest, rd, n);
    enclave_mod_write(unchecked, r);
    enclave_mod_write(unchecked + NUMBER_SIZE, enclave_mod_multiply(inverses->nonce, sum, n));
    if (!enclave_p256_check(scalar, digest, work->nonce, point, unchecked))
        return false;

    memcpy(signature, unchecked, sizeof(unchecked));
    enclave_declassify(signature, MAILSLOT_SIGNATURE_SIZE);
    return true;
}

static bool sign_group(const uint8_t scalar[ENCLAVE_SCALAR_SIZE], uint32_t count,
                       const uint8_t digests[][MAILSLOT_DIGEST_SIZE], uint64_t serial,
                       uint8_t signatures[][MAILSLOT_SIGNATURE_SIZE])
{
    const struct modulus n = enclave_modulus(&enclave_p256_order);
    struct pending work[GROUP];
    struct inverses shared;

    if (count == 0)
        return true;
    for (uint32_t i = 0; i < count; i++) {
        if (!begin_signature(&work[i], i ? &work[i - 1] : NULL, scalar, digests[i], serial + i, &n))
            return false;
    }
    enclave_curve_invert_z(shared.z, work[count - 1].z_so_far);
    shared.nonce = enclave_mod_invert(work[count - 1].nonces_so_far, &n);
    for (uint32_t i = count; i-- > 0;) {
        const struct inverses own = split_inverses(&shared, &work[i], i ? &work[i - 1] : NULL, &n);

        if (!finish_signature(&work[i], &own, scalar, digests[i], signatures[i], &n))
            return false;
    }
    return true;
}

bool enclave_p256_sign(const uint8_t scalar[ENCLAVE_SCALAR_SIZE], uint32_t count,
                       const uint8_t digests[][MAILSLOT_DIGEST_SIZE], uint64_t serial,
                       uint8_t signatures[][MAILSLOT_SIGNATURE_SIZE])
{
    for (uint32_t done = 0; done < count; done += GROUP) {
        uint32_t group = count - done < GROUP ? count - done : GROUP;

        if (!sign_group(scalar, group, digests + done, serial + done, signatures + done))
            return false;
    }
    return true;
}
