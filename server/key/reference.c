#include "key/reference.h"

#include "base/fail.h"
#include "base/scope.h"
#include "key/backend.h"

#include <openssl/asn1t.h>
#include <openssl/pem.h>
#include <string.h>

enum {
    VERSION = 1
};

typedef struct {
    int32_t version;
    ASN1_UTF8STRING *mode;
    ASN1_UTF8STRING *key;
} encoded;

// clang-format off
ASN1_SEQUENCE(encoded) = {
    ASN1_EMBED(encoded, version, INT32),
    ASN1_SIMPLE(encoded, mode, ASN1_UTF8STRING),
    ASN1_SIMPLE(encoded, key, ASN1_UTF8STRING),
} static_ASN1_SEQUENCE_END(encoded)

static void encoded_free(encoded *fields)
{
    ASN1_item_free((ASN1_VALUE *)fields, ASN1_ITEM_rptr(encoded));
}
SCOPE_DEFINE(encoded)
// clang-format on

bool reference_check(const struct reference *reference)
{
    const struct backend *backend = backend_find(reference->mode);
    GUARD(backend);
    if (!backend->has_one_key && reference->key[0] != '/')
        return fail("a reference to a key of mode %s needs its path (--key)", backend->name);
    return true;
}

bool reference_print(FILE *stream, const struct reference *reference)
{
    SCOPED(encoded) fields = (encoded *)ASN1_item_new(ASN1_ITEM_rptr(encoded));
    if (!fields || !ASN1_STRING_set(fields->mode, reference->mode, -1) ||
        !ASN1_STRING_set(fields->key, reference->key, -1))
        return fail("out of memory");
    fields->version = VERSION;
    unsigned char *der = NULL;
    int size = ASN1_item_i2d((ASN1_VALUE *)fields, &der, ASN1_ITEM_rptr(encoded));
    bool printed = size > 0 && PEM_write(stream, REFERENCE_LABEL, "", der, size);
    OPENSSL_free(der);
    if (!printed)
        return fail_openssl("cannot print the reference");
    return true;
}

static bool copy_text(char *text, size_t room, const ASN1_STRING *field)
{
    int size = ASN1_STRING_length(field);
    return snprintf(text, room, "%.*s", size, ASN1_STRING_get0_data(field)) == size &&
           (size_t)size < room;
}

bool reference_parse(const unsigned char *der, long size, struct reference *reference)
{
    SCOPED(encoded) fields = (encoded *)ASN1_item_d2i(NULL, &der, size, ASN1_ITEM_rptr(encoded));
    if (fields && fields->version != VERSION)
        return fail("the key reference has version %d, and this is %d", fields->version, VERSION);
    if (!fields || !copy_text(reference->mode, sizeof reference->mode, fields->mode) ||
        !copy_text(reference->key, sizeof reference->key, fields->key))
        return fail("the key reference is damaged; `smmlab-ctl reference` makes one");
    return reference_check(reference);
}

bool reference_read(const char *path, struct reference *reference)
{
    SCOPED(BIO) file = BIO_new_file(path, "r");
    unsigned char *der = NULL;
    long size = 0;
    if (!file)
        return fail_openssl("cannot open %s", path);
    if (!PEM_bytes_read_bio(&der, &size, NULL, REFERENCE_LABEL, file, NULL, ""))
        return fail_openssl("%s is not a key reference", path);
    bool parsed = reference_parse(der, size, reference);
    OPENSSL_free(der);
    return parsed;
}
