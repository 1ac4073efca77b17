#include "key/certificate.h"

#include "base/fail.h"
#include "base/scope.h"
#include "key/p256.h"
#include "key/provider.h"

#include <openssl/rand.h>
#include <openssl/x509v3.h>

enum {
    BACKDATE_SECONDS = 3600,
    LIFETIME_SECONDS = 365 * 24 * 3600,
};

static bool set_common_name(X509_NAME *name, const char *text)
{
    if (!X509_NAME_add_entry_by_NID(name, NID_commonName, MBSTRING_UTF8,
                                    (const unsigned char *)text, -1, -1, 0))
        return fail_openssl("a name must be 1 to 64 characters of UTF-8");
    return true;
}

static bool add_extension(X509 *certificate, int nid, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, NULL, nid, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

static bool describe_localhost(X509 *certificate, EVP_PKEY *public_key)
{
    uint64_t serial = 0;
    GUARD(RAND_bytes((unsigned char *)&serial, sizeof serial) == 1);
    GUARD(ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1));
    GUARD(X509_set_version(certificate, X509_VERSION_3));
    GUARD(set_common_name(X509_get_subject_name(certificate), "localhost"));
    GUARD(X509_set_issuer_name(certificate, X509_get_subject_name(certificate)));
    GUARD(X509_gmtime_adj(X509_getm_notBefore(certificate), -BACKDATE_SECONDS));
    GUARD(X509_gmtime_adj(X509_getm_notAfter(certificate), LIFETIME_SECONDS));
    GUARD(add_extension(certificate, NID_subject_alt_name, "DNS:localhost,IP:127.0.0.1,IP:::1"));
    GUARD(add_extension(certificate, NID_ext_key_usage, "serverAuth"));
    return X509_set_pubkey(certificate, public_key);
}

X509 *certificate_self_signed(struct signer *signer)
{
    SCOPED(EVP_PKEY) key = provider_key(signer);
    SCOPED(EVP_PKEY) public_key = p256_public_key(signer->public_key);
    SCOPED(X509) certificate = X509_new();
    if (!key || !public_key)
        return NULL;
    if (!certificate || !describe_localhost(certificate, public_key) ||
        X509_sign(certificate, key, EVP_sha256()) <= 0) {
        fail_openssl("cannot sign a certificate. %s", fail_message());
        return NULL;
    }
    return X509_dup(certificate);
}

X509_REQ *certificate_request(struct signer *signer, const char *common_name)
{
    SCOPED(EVP_PKEY) key = provider_key(signer);
    SCOPED(EVP_PKEY) public_key = p256_public_key(signer->public_key);
    SCOPED(X509_REQ) request = X509_REQ_new();
    if (!key || !public_key)
        return NULL;
    if (request && !set_common_name(X509_REQ_get_subject_name(request), common_name))
        return NULL;
    if (!request || !X509_REQ_set_version(request, X509_REQ_VERSION_1) ||
        !X509_REQ_set_pubkey(request, public_key) ||
        X509_REQ_sign(request, key, EVP_sha256()) <= 0) {
        fail_openssl("cannot sign the request. %s", fail_message());
        return NULL;
    }
    if (X509_REQ_verify(request, public_key) != 1) {
        fail_openssl("the signed request does not verify");
        return NULL;
    }
    return X509_REQ_dup(request);
}
