#include "provider_module/decoder.h"

#include "base/fail.h"
#include "base/scope.h"
#include "base/text.h"
#include "key/keyring.h"
#include "key/provider.h"

#include <err.h>
#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/core_object.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>
#include <sys/prctl.h>

enum {
    STOP = 0,
    NOT_OURS = 1, /* OpenSSL then tries its other decoders */
};

static void *decoder_new(void *provider)
{
    return provider;
}

static void decoder_free(void *library)
{
    (void)library;
}

static int decode_pem(void *library, OSSL_CORE_BIO *input, int selection, OSSL_CALLBACK *receive,
                      void *argument, OSSL_PASSPHRASE_CALLBACK *ask, void *ask_argument)
{
    (void)selection, (void)ask, (void)ask_argument;
    SCOPED(BIO) stream = BIO_new_from_core_bio(library, input);
    char *label = NULL;
    char *headers = NULL;
    unsigned char *der = NULL;
    long size = 0;
    int result = NOT_OURS;
    if (stream && PEM_read_bio(stream, &label, &headers, &der, &size) &&
        strcmp(label, REFERENCE_LABEL) == 0) {
        int type = OSSL_OBJECT_PKEY;
        OSSL_PARAM params[] = {
            OSSL_PARAM_int(OSSL_OBJECT_PARAM_TYPE, &type),
            OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_TYPE, "EC", 0),
            OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_STRUCTURE, DECODER_STRUCTURE,
                                             0),
            OSSL_PARAM_octet_string(OSSL_OBJECT_PARAM_DATA, der, (size_t)size),
            OSSL_PARAM_END,
        };
        result = receive(params, argument);
    }
    OPENSSL_free(label);
    OPENSSL_free(headers);
    OPENSSL_clear_free(der, (size_t)size); /* it may have been somebody's private key */
    return result;
}

/* Any DER may be offered here. Only a reference has a small integer and then a UTF8String. */
static bool looks_like_reference(const unsigned char *der, long size)
{
    const unsigned char *end = der + size;
    long length = 0;
    int tag = 0;
    int class = 0;
    return ASN1_get_object(&der, &length, &tag, &class, size) == V_ASN1_CONSTRUCTED &&
           end - der > 3 && der[0] == V_ASN1_INTEGER && der[1] == 1 && der[3] == V_ASN1_UTF8STRING;
}

/* OpenSSH asks any EC key for its private half, and crashes if it gets none. */
static bool can_use_here(void)
{
    static const char *const openssh[] = {"ssh",  "ssh-add",      "ssh-keygen", "ssh-keysign",
                                          "sshd", "sshd-session", "sshd-auth"};
    char program[16] = "";
    prctl(PR_GET_NAME, program);
    for (size_t i = 0; i < COUNT_OF(openssh); i++)
        if (strcmp(program, openssh[i]) == 0)
            return fail("OpenSSH cannot use a key reference. Give it smmlab-pkcs11.so");
    return true;
}

static int decode_der(void *library, OSSL_CORE_BIO *input, int selection, OSSL_CALLBACK *receive,
                      void *argument, OSSL_PASSPHRASE_CALLBACK *ask, void *ask_argument)
{
    (void)selection, (void)ask, (void)ask_argument;
    SCOPED(BIO) stream = BIO_new_from_core_bio(library, input);
    unsigned char der[REFERENCE_MAX_SIZE];
    int size = stream ? BIO_read(stream, der, sizeof der) : 0;
    if (size <= 0 || !looks_like_reference(der, size)) {
        OPENSSL_cleanse(der, sizeof der);
        return NOT_OURS;
    }
    struct reference reference;
    struct provider_key key = {0};
    if (can_use_here() && reference_parse(der, size, &reference))
        key.signer = keyring_open(&reference);
    if (!key.signer) {
        /* OpenSSL's loaders drop a decoder's errors, and would say only "unsupported". */
        warnx("smmlab provider: %s", fail_message());
        return STOP;
    }
    int type = OSSL_OBJECT_PKEY;
    OSSL_PARAM params[] = {
        OSSL_PARAM_int(OSSL_OBJECT_PARAM_TYPE, &type),
        OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_TYPE, "EC", 0),
        OSSL_PARAM_octet_string(OSSL_OBJECT_PARAM_REFERENCE, &key, sizeof key),
        OSSL_PARAM_END,
    };
    return receive(params, argument);
}

const OSSL_DISPATCH decoder_pem_functions[] = {
    PROVIDER_FUNCTION(DECODER_NEWCTX, decoder_new),
    PROVIDER_FUNCTION(DECODER_FREECTX, decoder_free),
    PROVIDER_FUNCTION(DECODER_DECODE, decode_pem),
    {0},
};

const OSSL_DISPATCH decoder_der_functions[] = {
    PROVIDER_FUNCTION(DECODER_NEWCTX, decoder_new),
    PROVIDER_FUNCTION(DECODER_FREECTX, decoder_free),
    PROVIDER_FUNCTION(DECODER_DECODE, decode_der),
    {0},
};
