#include "httpd/tls.h"

#include "base/fail.h"
#include "httpd/cipher_suites.h"

#include <string.h>

enum {
    TICKET_SECONDS = 3600
};

static bool is_named(const struct protocol *protocol, const unsigned char *name, size_t size)
{
    return size == strlen(protocol->alpn) && memcmp(name, protocol->alpn, size) == 0;
}

static const struct options *options_of(const SSL *ssl)
{
    return SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
}

static bool is_offered(const struct protocol *protocol, const unsigned char *offers, unsigned size)
{
    /* OpenSSL has checked that the lengths in the list add up. */
    for (unsigned at = 0; at < size; at += offers[at] + 1U)
        if (is_named(protocol, offers + at + 1, offers[at]))
            return true;
    return false;
}

static int on_alpn(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                   const unsigned char *offers, unsigned size, void *argument)
{
    (void)argument;
    const struct options *options = options_of(ssl);
    bool http1 = options->http1 && is_offered(&http1_protocol, offers, size);
    bool http2 = options->http2 && is_offered(&http2_protocol, offers, size);
    if (!http1 && !http2)
        return options->http1 ? SSL_TLSEXT_ERR_NOACK : SSL_TLSEXT_ERR_ALERT_FATAL;
    /* Browsers hang up on HTTP/2 over a CBC suite, as RFC 9113 allows. */
    const SSL_CIPHER *suite = SSL_get_pending_cipher(ssl);
    if (http1 && suite && !SSL_CIPHER_is_aead(suite))
        http2 = false;
    const char *name = http2 ? http2_protocol.alpn : http1_protocol.alpn;
    *chosen = (const unsigned char *)name;
    *chosen_size = (unsigned char)strlen(name);
    return SSL_TLSEXT_ERR_OK;
}

const struct protocol *tls_protocol(const SSL *ssl)
{
    const unsigned char *name = NULL;
    unsigned size = 0;
    SSL_get0_alpn_selected(ssl, &name, &size);
    if (is_named(&http2_protocol, name, size) || !options_of(ssl)->http1)
        return &http2_protocol;
    return &http1_protocol;
}

/* Tickets need no cache, and their key is made with the context, so every worker inherits it. */
static bool configure_resumption(SSL_CTX *context, bool wanted)
{
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_timeout(context, TICKET_SECONDS);
    if (!wanted)
        SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    return SSL_CTX_set_num_tickets(context, wanted ? 1 : 0);
}

static bool configure(SSL_CTX *context, const struct options *options)
{
    SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_NO_RENEGOTIATION |
                                     SSL_OP_NO_COMPRESSION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_alpn_select_cb(context, on_alpn, NULL);
    GUARD(SSL_CTX_set_app_data(context, (struct options *)options));
    GUARD(configure_resumption(context, options->resumption));
    GUARD(SSL_CTX_set_min_proto_version(context, options->tls12 ? TLS1_2_VERSION : TLS1_3_VERSION));
    GUARD(SSL_CTX_set_max_proto_version(context, options->tls13 ? TLS1_3_VERSION : TLS1_2_VERSION));
    return SSL_CTX_set1_sigalgs_list(context, "ECDSA+SHA256");
}

SSL_CTX *tls_context_create(const struct options *options)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context) {
        fail_openssl("cannot set up TLS");
        return NULL;
    }
    if (!configure(context, options))
        fail_openssl("cannot configure TLS");
    else if (suites_configure(context, options))
        return context;
    SSL_CTX_free(context);
    return NULL;
}
