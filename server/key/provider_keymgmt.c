/* What OpenSSL may learn about the key: everything but its private half. */
#include "base/fail.h"
#include "key/p256.h"
#include "key/provider.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/params.h>
#include <stdlib.h>
#include <string.h>

static void *key_new(void *provider)
{
    (void)provider;
    return calloc(1, sizeof(struct provider_key));
}

/* `found` is what the decoder made. */
static void *key_load(const struct provider_key *found, size_t size)
{
    struct provider_key *key = size == sizeof *key ? malloc(size) : NULL;
    if (key)
        *key = *found;
    return key;
}

static void *key_copy(const struct provider_key *key, int selection)
{
    (void)selection;
    return key_load(key, sizeof *key);
}

static int key_match(const struct provider_key *one, const struct provider_key *other,
                     int selection)
{
    GUARD(one->signer && other->signer);
    if (!(selection & OSSL_KEYMGMT_SELECT_KEYPAIR))
        return 1;
    return memcmp(one->signer->public_key, other->signer->public_key, MAILSLOT_PUBLIC_KEY_SIZE) ==
           0;
}

static int key_has(const struct provider_key *key, int selection)
{
    (void)selection;
    return key && key->signer;
}

static int key_import(struct provider_key *key, int selection, const OSSL_PARAM params[])
{
    (void)selection;
    const void *signer = NULL;
    size_t size = 0;
    /* OpenSSL offers other keys here to compare them, and an error would stay in its queue. */
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, PROVIDER_PARAM_SIGNER);
    GUARD(param);
    GUARD(OSSL_PARAM_get_octet_ptr(param, &signer, &size));
    key->signer = (struct signer *)signer;
    return 1;
}

static const OSSL_PARAM *key_import_types(int selection)
{
    static const OSSL_PARAM types[] = {OSSL_PARAM_octet_ptr(PROVIDER_PARAM_SIGNER, NULL, 0),
                                       OSSL_PARAM_END};
    (void)selection;
    return types;
}

/* The refusal is also what makes OpenSSL sign here, and not in its default provider. */
static int key_export(struct provider_key *key, int selection, OSSL_CALLBACK *receive,
                      void *argument)
{
    if (!key->signer)
        return 0;
    if (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY)
        return provider_fail("an smmlab key only signs, and its private half stays where it is");
    OSSL_PARAM params[] = {P256_PUBLIC_PARAMS(key->signer->public_key), OSSL_PARAM_END};
    return receive(params, argument);
}

static const OSSL_PARAM *key_export_types(int selection)
{
    static const OSSL_PARAM types[] = {P256_PUBLIC_PARAMS(NULL), OSSL_PARAM_END};
    (void)selection;
    return types;
}

static int set_number(OSSL_PARAM params[], const char *name, int value)
{
    OSSL_PARAM *param = OSSL_PARAM_locate(params, name);
    return !param || OSSL_PARAM_set_int(param, value);
}

static int set_text(OSSL_PARAM params[], const char *name, const char *value)
{
    OSSL_PARAM *param = OSSL_PARAM_locate(params, name);
    return !param || OSSL_PARAM_set_utf8_string(param, value);
}

static int set_point(OSSL_PARAM params[], const char *name, const struct signer *signer)
{
    OSSL_PARAM *param = OSSL_PARAM_locate(params, name);
    if (!param || !signer)
        return 1;
    return OSSL_PARAM_set_octet_string(param, signer->public_key, sizeof signer->public_key);
}

static int key_get_params(const struct provider_key *key, OSSL_PARAM params[])
{
    GUARD(set_point(params, OSSL_PKEY_PARAM_PUB_KEY, key->signer));
    GUARD(set_point(params, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, key->signer));
    GUARD(set_text(params, OSSL_PKEY_PARAM_EC_ENCODING, OSSL_PKEY_EC_ENCODING_GROUP));
    GUARD(set_number(params, OSSL_PKEY_PARAM_BITS, 256));
    GUARD(set_number(params, OSSL_PKEY_PARAM_SECURITY_BITS, 128));
    GUARD(set_number(params, OSSL_PKEY_PARAM_MAX_SIZE, P256_DER_SIGNATURE_MAX));
    GUARD(set_text(params, OSSL_PKEY_PARAM_GROUP_NAME, P256_GROUP));
    GUARD(set_text(params, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "uncompressed"));
    return set_text(params, OSSL_PKEY_PARAM_DEFAULT_DIGEST, PROVIDER_USUAL_DIGEST);
}

static const OSSL_PARAM *key_gettable_params(void *provider)
{
    static const OSSL_PARAM types[] = {
        OSSL_PARAM_int(OSSL_PKEY_PARAM_BITS, NULL),
        OSSL_PARAM_int(OSSL_PKEY_PARAM_SECURITY_BITS, NULL),
        OSSL_PARAM_int(OSSL_PKEY_PARAM_MAX_SIZE, NULL),
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_EC_ENCODING, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_DEFAULT_DIGEST, NULL, 0),
        OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, NULL, 0),
        OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, NULL, 0),
        OSSL_PARAM_END,
    };
    (void)provider;
    return types;
}

static const char *key_operation_name(int operation)
{
    return operation == OSSL_OP_SIGNATURE ? "ECDSA" : NULL;
}

const OSSL_DISPATCH provider_keymgmt_functions[] = {
    PROVIDER_FUNCTION(KEYMGMT_NEW, key_new),
    PROVIDER_FUNCTION(KEYMGMT_LOAD, key_load),
    PROVIDER_FUNCTION(KEYMGMT_FREE, free),
    PROVIDER_FUNCTION(KEYMGMT_DUP, key_copy),
    PROVIDER_FUNCTION(KEYMGMT_MATCH, key_match),
    PROVIDER_FUNCTION(KEYMGMT_HAS, key_has),
    PROVIDER_FUNCTION(KEYMGMT_IMPORT, key_import),
    PROVIDER_FUNCTION(KEYMGMT_IMPORT_TYPES, key_import_types),
    PROVIDER_FUNCTION(KEYMGMT_EXPORT, key_export),
    PROVIDER_FUNCTION(KEYMGMT_EXPORT_TYPES, key_export_types),
    PROVIDER_FUNCTION(KEYMGMT_GET_PARAMS, key_get_params),
    PROVIDER_FUNCTION(KEYMGMT_GETTABLE_PARAMS, key_gettable_params),
    PROVIDER_FUNCTION(KEYMGMT_QUERY_OPERATION_NAME, key_operation_name),
    {0},
};
