/* The mechanisms, which sign and verify. */
#include "base/fail.h"
#include "base/text.h"
#include "key/message.h"
#include "key/p256.h"
#include "pkcs11/module.h"

#include <err.h>

static const struct mechanism {
    CK_MECHANISM_TYPE type;
    const EVP_MD *(*digest)(void);
} mechanisms[] = {
    {CKM_ECDSA, NULL},
    {CKM_ECDSA_SHA1, EVP_sha1},
    {CKM_ECDSA_SHA224, EVP_sha224},
    {CKM_ECDSA_SHA256, EVP_sha256},
    {CKM_ECDSA_SHA384, EVP_sha384},
    {CKM_ECDSA_SHA512, EVP_sha512},
};

static const struct mechanism *find_mechanism(CK_MECHANISM_TYPE type)
{
    for (size_t i = 0; i < COUNT_OF(mechanisms); i++)
        if (mechanisms[i].type == type)
            return &mechanisms[i];
    return NULL;
}

CK_RV C_GetMechanismList(CK_SLOT_ID slot, CK_MECHANISM_TYPE *types, CK_ULONG *count)
{
    CK_MECHANISM_TYPE all[COUNT_OF(mechanisms)];
    REQUIRE_OK(tokens_find(slot, &(const struct token *){NULL}));
    for (size_t i = 0; i < COUNT_OF(all); i++)
        all[i] = mechanisms[i].type;
    return return_list(types, count, all, COUNT_OF(all));
}

CK_RV C_GetMechanismInfo(CK_SLOT_ID slot, CK_MECHANISM_TYPE type, CK_MECHANISM_INFO *info)
{
    const CK_FLAGS curves = CKF_EC_F_P | CKF_EC_NAMEDCURVE | CKF_EC_UNCOMPRESS;
    REQUIRE_OK(tokens_find(slot, &(const struct token *){NULL}));
    if (!info)
        return CKR_ARGUMENTS_BAD;
    if (!find_mechanism(type))
        return CKR_MECHANISM_INVALID;
    *info = (CK_MECHANISM_INFO){256, 256, CKF_SIGN | CKF_VERIFY | curves};
    return CKR_OK;
}

static CK_RV report_failure(void)
{
    warnx("smmlab PKCS#11: %s", fail_message());
    return CKR_DEVICE_ERROR;
}

/* The private key signs, and the public one verifies. */
static struct operation *operation_of(struct session *session, enum object key)
{
    return key == PRIVATE_KEY ? &session->signing : &session->verifying;
}

static CK_RV begin(CK_SESSION_HANDLE handle, const CK_MECHANISM *asked, CK_OBJECT_HANDLE given,
                   enum object key)
{
    struct session *session = NULL;
    REQUIRE_OK(sessions_find(handle, &session));
    struct operation *operation = operation_of(session, key);
    if (!asked)
        return CKR_ARGUMENTS_BAD;
    if (operation->is_active)
        return CKR_OPERATION_ACTIVE;
    if (given != PRIVATE_KEY && given != PUBLIC_KEY)
        return CKR_KEY_HANDLE_INVALID;
    if (given != key)
        return CKR_KEY_FUNCTION_NOT_PERMITTED;
    const struct mechanism *mechanism = find_mechanism(asked->mechanism);
    if (!mechanism)
        return CKR_MECHANISM_INVALID;
    if (mechanism->digest && !message_begin(&operation->hash, mechanism->digest()))
        return report_failure();
    operation->is_bare = !mechanism->digest;
    operation->is_active = true;
    return CKR_OK;
}

static CK_RV find_active(CK_SESSION_HANDLE handle, enum object key, struct session **session)
{
    REQUIRE_OK(sessions_find(handle, session));
    return operation_of(*session, key)->is_active ? CKR_OK : CKR_OPERATION_NOT_INITIALIZED;
}

static CK_RV add(const struct operation *operation, const CK_BYTE *bytes, CK_ULONG size)
{
    if (size && !bytes)
        return CKR_ARGUMENTS_BAD;
    if (operation->is_bare) /* a digest comes in one piece */
        return CKR_MECHANISM_INVALID;
    return EVP_DigestUpdate(operation->hash, bytes, size) ? CKR_OK : CKR_FUNCTION_FAILED;
}

static CK_RV update(CK_SESSION_HANDLE handle, enum object key, const CK_BYTE *bytes, CK_ULONG size)
{
    struct session *session = NULL;
    REQUIRE_OK(find_active(handle, key, &session));
    CK_RV outcome = add(operation_of(session, key), bytes, size);
    operation_of(session, key)->is_active = outcome == CKR_OK;
    return outcome;
}

static CK_RV finish(struct operation *operation, const CK_BYTE *bytes, CK_ULONG size,
                    uint8_t digest[MAILSLOT_DIGEST_SIZE])
{
    operation->is_active = false;
    if (!operation->is_bare) {
        REQUIRE_OK(add(operation, bytes, size));
        return message_finish(operation->hash, digest) ? CKR_OK : report_failure();
    }
    /* More would be a message, of which only the first 32 bytes would be signed. */
    if (!bytes || size == 0 || size > EVP_MAX_MD_SIZE)
        return CKR_DATA_LEN_RANGE;
    message_fit_digest(bytes, size, digest);
    return CKR_OK;
}

CK_RV C_SignInit(CK_SESSION_HANDLE handle, CK_MECHANISM *mechanism, CK_OBJECT_HANDLE key)
{
    return begin(handle, mechanism, key, PRIVATE_KEY);
}

CK_RV C_SignUpdate(CK_SESSION_HANDLE handle, CK_BYTE *bytes, CK_ULONG size)
{
    return update(handle, PRIVATE_KEY, bytes, size);
}

CK_RV C_Sign(CK_SESSION_HANDLE handle, CK_BYTE *bytes, CK_ULONG size, CK_BYTE *signature,
             CK_ULONG *signature_size)
{
    struct session *session = NULL;
    uint8_t digest[MAILSLOT_DIGEST_SIZE];
    REQUIRE_OK(find_active(handle, PRIVATE_KEY, &session));
    if (!signature_size)
        return CKR_ARGUMENTS_BAD;
    CK_ULONG room = *signature_size;
    *signature_size = MAILSLOT_SIGNATURE_SIZE;
    if (!signature)
        return CKR_OK;
    if (room < MAILSLOT_SIGNATURE_SIZE)
        return CKR_BUFFER_TOO_SMALL;
    REQUIRE_OK(finish(&session->signing, bytes, size, digest));
    return signer_sign(session->token->signer, digest, signature) ? CKR_OK : report_failure();
}

CK_RV C_SignFinal(CK_SESSION_HANDLE handle, CK_BYTE *signature, CK_ULONG *signature_size)
{
    return C_Sign(handle, NULL, 0, signature, signature_size);
}

CK_RV C_VerifyInit(CK_SESSION_HANDLE handle, CK_MECHANISM *mechanism, CK_OBJECT_HANDLE key)
{
    return begin(handle, mechanism, key, PUBLIC_KEY);
}

CK_RV C_VerifyUpdate(CK_SESSION_HANDLE handle, CK_BYTE *bytes, CK_ULONG size)
{
    return update(handle, PUBLIC_KEY, bytes, size);
}

CK_RV C_Verify(CK_SESSION_HANDLE handle, CK_BYTE *bytes, CK_ULONG size, CK_BYTE *signature,
               CK_ULONG signature_size)
{
    struct session *session = NULL;
    uint8_t digest[MAILSLOT_DIGEST_SIZE];
    uint8_t der[P256_DER_SIGNATURE_MAX];
    size_t der_size = 0;
    REQUIRE_OK(find_active(handle, PUBLIC_KEY, &session));
    REQUIRE_OK(finish(&session->verifying, bytes, size, digest));
    if (!signature || signature_size != MAILSLOT_SIGNATURE_SIZE)
        return CKR_SIGNATURE_LEN_RANGE;
    if (!p256_signature_to_der(signature, der, &der_size) ||
        !p256_verify(session->token->signer->public_key, digest, der, der_size))
        return CKR_SIGNATURE_INVALID;
    return CKR_OK;
}

CK_RV C_VerifyFinal(CK_SESSION_HANDLE handle, CK_BYTE *signature, CK_ULONG signature_size)
{
    return C_Verify(handle, NULL, 0, signature, signature_size);
}
