/* Mode tpm: the key is made in the TPM, and never leaves it unencrypted. */
#include "tpm/holder.h"

#include "base/fail.h"

#include <string.h>

enum {
    NUMBER_SIZE = 32,
    UNCOMPRESSED = 4,
};

/* A TPM may leave out leading zeros. */
static bool put_number(uint8_t *place, const TPM2B_ECC_PARAMETER *number)
{
    if (number->size > NUMBER_SIZE)
        return fail("the TPM's key is not on P-256");
    memset(place, 0, NUMBER_SIZE);
    memcpy(place + NUMBER_SIZE - number->size, number->buffer, number->size);
    return true;
}

static bool create(TPM2_HANDLE parent, struct object *object)
{
    const TPM2B_PUBLIC template = object_signing_template(0);
    return object_create(parent, &template, object);
}

static bool describe(TPM2_HANDLE key, const struct object *object, struct mailslot_info *info,
                     uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    (void)key, (void)info;
    const TPMS_ECC_POINT *public = &object->public.publicArea.unique.ecc;
    point[0] = UNCOMPRESSED;
    GUARD(put_number(point + 1, &public->x));
    return put_number(point + 1 + NUMBER_SIZE, &public->y);
}

static bool sign(TPM2_HANDLE key, const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                 uint8_t signature[MAILSLOT_SIGNATURE_SIZE])
{
    static const TPMT_SIG_SCHEME its_own = {.scheme = TPM2_ALG_NULL};
    static const TPMT_TK_HASHCHECK no_ticket = {.tag = TPM2_ST_HASHCHECK,
                                                .hierarchy = TPM2_RH_NULL};
    TPM2B_DIGEST given = {.size = MAILSLOT_DIGEST_SIZE};
    TPMT_SIGNATURE made = {0};
    memcpy(given.buffer, digest, MAILSLOT_DIGEST_SIZE);
    GUARD(CHIP_CALL(Sign, key, &chip_no_password, &given, &its_own, &no_ticket, &made, NULL));
    GUARD(put_number(signature, &made.signature.ecdsa.signatureR));
    return put_number(signature + NUMBER_SIZE, &made.signature.ecdsa.signatureS);
}

const struct holder resident_holder = {"tpm", TPM2_ALG_ECC, create, describe, sign};
