#include "httpd/cipher_suites.h"

#include "base/fail.h"

#include <openssl/err.h>
#include <string.h>

/* All that encrypt, and that an ECDSA key can serve. */
#define USABLE_TLS12 "aECDSA:!eNULL"
#define USABLE_TLS13                                                                               \
    "TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256:"                  \
    "TLS_AES_128_CCM_SHA256:TLS_AES_128_CCM_8_SHA256"

enum {
    LIST_SIZE = 1024
};

static bool check_suite(SSL_CTX *context, const char *flag, const char *name, bool for_tls13)
{
    char known[LIST_SIZE] = "";
    const STACK_OF(SSL_CIPHER) *usable = SSL_CTX_get_ciphers(context);
    for (int i = 0; i < sk_SSL_CIPHER_num(usable); i++) {
        const SSL_CIPHER *suite = sk_SSL_CIPHER_value(usable, i);
        if ((SSL_CIPHER_get_kx_nid(suite) == NID_kx_any) != for_tls13)
            continue;
        if (strcmp(name, SSL_CIPHER_get_name(suite)) == 0)
            return true;
        size_t used = strlen(known);
        (void)snprintf(known + used, sizeof known - used, " %s", SSL_CIPHER_get_name(suite));
    }
    return fail("%s: '%.64s' is not a TLS %s suite for an ECDSA key; those are%s", flag, name,
                for_tls13 ? "1.3" : "1.2", known);
}

static bool check_tls12(SSL_CTX *context, const char *flag, const char *name)
{
    return check_suite(context, flag, name, false);
}

static bool check_tls13(SSL_CTX *context, const char *flag, const char *name)
{
    return check_suite(context, flag, name, true);
}

static bool check_group(SSL_CTX *context, const char *flag, const char *name)
{
    /* To newer releases of OpenSSL, a leading '?' means that the name may be unknown. */
    if (*name && *name != '?' && SSL_CTX_set1_groups_list(context, name))
        return true;
    ERR_clear_error();
    return fail("%s: OpenSSL knows no group '%s'; some are X25519 X448 P-256 P-384 P-521", flag,
                name);
}

/* Checks each name, and gives the list with the colons that OpenSSL wants. */
static bool check_list(SSL_CTX *context, const char *flag, const char *text, char list[LIST_SIZE],
                       bool (*check)(SSL_CTX *context, const char *flag, const char *name))
{
    if (snprintf(list, LIST_SIZE, "%s", text) >= LIST_SIZE)
        return fail("%s may have at most %d bytes", flag, LIST_SIZE - 1);
    for (char *rest = list; rest;) {
        GUARD(check(context, flag, strsep(&rest, ",:")));
        if (rest)
            rest[-1] = ':';
    }
    return true;
}

static bool enable(SSL_CTX *context, const char *tls12, const char *tls13)
{
    if (!SSL_CTX_set_ciphersuites(context, tls13) || !SSL_CTX_set_cipher_list(context, tls12))
        return fail_openssl("cannot enable the cipher suites");
    return true;
}

bool suites_configure(SSL_CTX *context, const struct options *options)
{
    char tls12[LIST_SIZE];
    char tls13[LIST_SIZE];
    char groups[LIST_SIZE];
    GUARD(enable(context, USABLE_TLS12, USABLE_TLS13));
    GUARD(check_list(context, "--ciphers", options->tls12_suites, tls12, check_tls12));
    GUARD(check_list(context, "--ciphersuites", options->tls13_suites, tls13, check_tls13));
    GUARD(check_list(context, "--groups", options->groups, groups, check_group));
    GUARD(enable(context, tls12, tls13));
    if (!SSL_CTX_set1_groups_list(context, groups))
        return fail("--groups names a group twice, or too many: %s", groups);
    return true;
}
