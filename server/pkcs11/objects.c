/* A token's two objects, and their attributes. */
#include "pkcs11/module.h"

#include <string.h>

struct value {
    uint8_t bytes[2 + MAILSLOT_PUBLIC_KEY_SIZE];
    CK_ULONG size;
};

static CK_RV set_bytes(struct value *value, const void *bytes, size_t size)
{
    memcpy(value->bytes, bytes, size);
    value->size = size;
    return CKR_OK;
}

static CK_RV set_flag(struct value *value, bool flag)
{
    return set_bytes(value, &(CK_BBOOL){flag}, sizeof(CK_BBOOL));
}

static CK_RV set_number(struct value *value, CK_ULONG number)
{
    return set_bytes(value, &number, sizeof number);
}

/* As a DER octet string. */
static CK_RV set_point(struct value *value, const uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    *value = (struct value){{V_ASN1_OCTET_STRING, MAILSLOT_PUBLIC_KEY_SIZE}, sizeof value->bytes};
    memcpy(value->bytes + 2, point, MAILSLOT_PUBLIC_KEY_SIZE);
    return CKR_OK;
}

static CK_RV read_attribute(const struct token *token, CK_OBJECT_HANDLE object,
                            CK_ATTRIBUTE_TYPE type, struct value *value)
{
    static const uint8_t p256_oid[] = {0x06, 0x08, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x03, 0x01, 0x07};
    const bool is_private = object == PRIVATE_KEY;
    switch (type) {
    case CKA_CLASS:
        return set_number(value, is_private ? CKO_PRIVATE_KEY : CKO_PUBLIC_KEY);
    case CKA_KEY_TYPE:
        return set_number(value, CKK_EC);
    case CKA_LABEL:
        return set_bytes(value, token->label, strlen(token->label));
    case CKA_ID:
        return set_bytes(value, token->id, sizeof token->id);
    case CKA_EC_PARAMS:
        return set_bytes(value, p256_oid, sizeof p256_oid);
    case CKA_EC_POINT:
        return set_point(value, token->signer->public_key);
    case CKA_SUBJECT:
    case CKA_START_DATE:
    case CKA_END_DATE:
        return set_bytes(value, "", 0);
    case CKA_TOKEN:
        return set_flag(value, true);
    case CKA_SIGN:
    case CKA_SENSITIVE:
        return set_flag(value, is_private);
    case CKA_VERIFY:
        return set_flag(value, !is_private);
    /* These say where a key has been, which only an attestation can show. */
    case CKA_LOCAL:
    case CKA_ALWAYS_SENSITIVE:
    case CKA_NEVER_EXTRACTABLE:
    case CKA_PRIVATE:
    case CKA_MODIFIABLE:
    case CKA_EXTRACTABLE:
    case CKA_ALWAYS_AUTHENTICATE:
    case CKA_ENCRYPT:
    case CKA_DECRYPT:
    case CKA_DERIVE:
    case CKA_WRAP:
    case CKA_UNWRAP:
    case CKA_SIGN_RECOVER:
    case CKA_VERIFY_RECOVER:
        return set_flag(value, false);
    case CKA_VALUE:
        return is_private ? CKR_ATTRIBUTE_SENSITIVE : CKR_ATTRIBUTE_TYPE_INVALID;
    default:
        return CKR_ATTRIBUTE_TYPE_INVALID;
    }
}

static CK_RV fill(const struct token *token, CK_OBJECT_HANDLE object, CK_ATTRIBUTE *attribute)
{
    struct value value;
    CK_ULONG room = attribute->ulValueLen;
    attribute->ulValueLen = CK_UNAVAILABLE_INFORMATION;
    REQUIRE_OK(read_attribute(token, object, attribute->type, &value));
    if (attribute->pValue && room < value.size)
        return CKR_BUFFER_TOO_SMALL;
    if (attribute->pValue)
        memcpy(attribute->pValue, value.bytes, value.size);
    attribute->ulValueLen = value.size;
    return CKR_OK;
}

CK_RV C_GetAttributeValue(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object,
                          CK_ATTRIBUTE *attributes, CK_ULONG count)
{
    struct session *session = NULL;
    CK_RV worst = CKR_OK;
    REQUIRE_OK(sessions_find(handle, &session));
    if (object != PRIVATE_KEY && object != PUBLIC_KEY)
        return CKR_OBJECT_HANDLE_INVALID;
    if (count && !attributes)
        return CKR_ARGUMENTS_BAD;
    for (CK_ULONG i = 0; i < count; i++) {
        CK_RV outcome = fill(session->token, object, &attributes[i]);
        if (outcome != CKR_OK)
            worst = outcome;
    }
    return worst;
}

static bool matches(const struct token *token, CK_OBJECT_HANDLE object, const CK_ATTRIBUTE *wanted,
                    CK_ULONG count)
{
    for (CK_ULONG i = 0; i < count; i++) {
        struct value value;
        if (read_attribute(token, object, wanted[i].type, &value) != CKR_OK ||
            value.size != wanted[i].ulValueLen)
            return false;
        if (value.size &&
            (!wanted[i].pValue || memcmp(value.bytes, wanted[i].pValue, value.size) != 0))
            return false;
    }
    return true;
}

CK_RV C_FindObjectsInit(CK_SESSION_HANDLE handle, CK_ATTRIBUTE *wanted, CK_ULONG count)
{
    struct session *session = NULL;
    REQUIRE_OK(sessions_find(handle, &session));
    if (count && !wanted)
        return CKR_ARGUMENTS_BAD;
    if (session->is_finding)
        return CKR_OPERATION_ACTIVE;
    session->is_finding = true;
    session->found_count = 0;
    for (CK_OBJECT_HANDLE object = PUBLIC_KEY; object >= PRIVATE_KEY; object--)
        if (matches(session->token, object, wanted, count))
            session->found[session->found_count++] = object;
    return CKR_OK;
}

CK_RV C_FindObjects(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE *objects, CK_ULONG room,
                    CK_ULONG *count)
{
    struct session *session = NULL;
    REQUIRE_OK(sessions_find(handle, &session));
    if (!objects || !count)
        return CKR_ARGUMENTS_BAD;
    if (!session->is_finding)
        return CKR_OPERATION_NOT_INITIALIZED;
    for (*count = 0; *count < room && session->found_count; ++*count)
        objects[*count] = session->found[--session->found_count];
    return CKR_OK;
}

CK_RV C_FindObjectsFinal(CK_SESSION_HANDLE handle)
{
    struct session *session = NULL;
    REQUIRE_OK(sessions_find(handle, &session));
    if (!session->is_finding)
        return CKR_OPERATION_NOT_INITIALIZED;
    session->is_finding = false;
    return CKR_OK;
}
