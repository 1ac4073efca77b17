#include "p256.h"

#include <string.h>

#include "comb.h"
#include "compare.h"
#include "declassify.h"
#include "nonce.h"
#include "p256_check.h"
#include "scalar.h"

/* The signatures that share their two inversions. More would save little, and cost stack that
 * every request must wipe. */
#define GROUP 8

/* Montgomery's trick: the inverse of a product, and the products so far, give each inverse. */
struct pending {
    uint8_t nonce[ENCLAVE_SCALAR_SIZE];
    struct number digest; /* read once, so that a nonce is never that of another digest */
    struct projective point;
    element z_so_far;
    struct number nonces_so_far;
};

struct inverses {
    element z;
    struct number nonce;
};

uint32_t enclave_p256_word_bits(void)
{
    return LIMB_BITS;
}

bool enclave_p256_public_key(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                             uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    struct projective product;
    element zzz_inverse;

    if (!enclave_scalar_in_range(scalar))
        return false;
    enclave_comb_multiply(&product, scalar);
    enclave_field_invert(zzz_inverse, product.zzz);
    enclave_curve_write(point, &product, zzz_inverse);
    enclave_declassify(point, MAILSLOT_PUBLIC_KEY_SIZE);
    return true;
}

static bool begin_signature(struct pending *work, const struct pending *earlier,
                            const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                            const uint8_t digest[MAILSLOT_DIGEST_SIZE], struct serial serial)
{
    uint8_t reduced[NUMBER_SIZE];
    uint8_t again[ENCLAVE_SCALAR_SIZE];

    work->digest = enclave_scalar_read(digest);
    enclave_scalar_write(reduced, work->digest);
    if (!enclave_nonce_derive(scalar, reduced, serial, work->nonce))
        return false;
    /* Again, as a fault could leave the key out of the nonce, and no later check would see it. */
    if (!enclave_nonce_derive(scalar, reduced, serial, again))
        return false;
    if (!enclave_secrets_equal(work->nonce, again, sizeof(again)))
        return false;
    /* The nonce is read here, for the point, and by the check: a change between two will show. */
    work->nonces_so_far = enclave_scalar_read(work->nonce);
    enclave_comb_multiply(&work->point, work->nonce);
    memcpy(work->z_so_far, work->point.zzz, sizeof(element));
    if (earlier) {
        work->nonces_so_far = enclave_scalar_multiply(work->nonces_so_far, earlier->nonces_so_far);
        enclave_field_multiply(work->z_so_far, work->z_so_far, earlier->z_so_far);
    }
    return true;
}

/* Takes the last one's own inverses out of those of the products. */
static struct inverses split_inverses(struct inverses *shared, const struct pending *last,
                                      const struct pending *earlier)
{
    struct inverses own = *shared;

    if (earlier) {
        enclave_field_multiply(own.z, own.z, earlier->z_so_far);
        own.nonce = enclave_scalar_multiply(own.nonce, earlier->nonces_so_far);
        enclave_field_multiply(shared->z, shared->z, last->point.zzz);
        shared->nonce = enclave_scalar_multiply(shared->nonce, enclave_scalar_read(last->nonce));
    }
    return own;
}

static bool finish_signature(const struct pending *work, const struct inverses *inverses,
                             const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                             const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                             uint8_t signature[MAILSLOT_SIGNATURE_SIZE])
{
    uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE];
    uint8_t unchecked[MAILSLOT_SIGNATURE_SIZE];

    enclave_curve_write(point, &work->point, inverses->z);

    struct number r = enclave_scalar_read(point + 1);
    struct number rd = enclave_scalar_multiply(r, enclave_scalar_read(scalar));
    struct number sum = enclave_scalar_add(work->digest, rd);
    enclave_scalar_write(unchecked, r);
    enclave_scalar_write(unchecked + NUMBER_SIZE, enclave_scalar_multiply(inverses->nonce, sum));
    if (!enclave_p256_check(scalar, digest, work->nonce, point, unchecked))
        return false;

    memcpy(signature, unchecked, sizeof(unchecked));
    enclave_declassify(signature, MAILSLOT_SIGNATURE_SIZE);
    return true;
}

static bool sign_group(const uint8_t scalar[ENCLAVE_SCALAR_SIZE], uint32_t count,
                       const uint8_t digests[][MAILSLOT_DIGEST_SIZE], struct serial serial,
                       uint8_t signatures[][MAILSLOT_SIGNATURE_SIZE])
{
    struct pending work[GROUP];
    struct inverses shared;

    if (count == 0)
        return true;
    for (uint32_t i = 0; i < count; i++) {
        if (!begin_signature(&work[i], i ? &work[i - 1] : NULL, scalar, digests[i],
                             serial_after(serial, i)))
            return false;
    }
    enclave_field_invert(shared.z, work[count - 1].z_so_far);
    shared.nonce = enclave_scalar_invert(work[count - 1].nonces_so_far);
    for (uint32_t i = count; i-- > 0;) {
        const struct inverses own = split_inverses(&shared, &work[i], i ? &work[i - 1] : NULL);

        if (!finish_signature(&work[i], &own, scalar, digests[i], signatures[i]))
            return false;
    }
    return true;
}

bool enclave_p256_sign(const uint8_t scalar[ENCLAVE_SCALAR_SIZE], uint32_t count,
                       const uint8_t digests[][MAILSLOT_DIGEST_SIZE], struct serial serial,
                       uint8_t signatures[][MAILSLOT_SIGNATURE_SIZE])
{
    for (uint32_t done = 0; done < count; done += GROUP) {
        uint32_t group = count - done < GROUP ? count - done : GROUP;

        if (!sign_group(scalar, group, digests + done, serial_after(serial, done),
                        signatures + done))
            return false;
    }
    return true;
}
