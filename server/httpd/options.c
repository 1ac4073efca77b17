#include "httpd/options.h"

#include "base/fail.h"
#include "base/flags.h"
#include "base/text.h"
#include "httpd/limits.h"

#include <openssl/opensslv.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "usage: smmlab-httpd --mode MODE --listen ADDR:PORT --root DIR [--cert FILE] [--key KEY]\n"
    "         [--status SOCKET] [--workers N] [--user NAME] [--timeout SECONDS]\n"
    "         [--http 1.1,2] [--tls 1.2,1.3] [--resumption on|off] [--batch N]\n"
    "         [--ciphers TLS1.2-SUITES] [--ciphersuites TLS1.3-SUITES] [--groups GROUPS]";

/* smmlab/provision/deploy/tls_groups.py gives nginx the same. As in OpenSSL's own list, the slash
 * has a client that knows ML-KEM use it, even if that takes another round trip. */
#if OPENSSL_VERSION_PREREQ(3, 5)
#define POST_QUANTUM_GROUP "X25519MLKEM768/"
#else
#define POST_QUANTUM_GROUP ""
#endif

/* In OpenSSL's usual order, so that the server's choice agrees with the nginx baseline's. */
static const struct options defaults = {
    .tls12_suites =
        "ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-ECDSA-CHACHA20-POLY1305",
    .tls13_suites = "TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256",
    .groups = POST_QUANTUM_GROUP "X25519:P-256:P-384",
};

static bool is_pair(const char *text, const char *first, const char *second)
{
    char pair[16];
    (void)snprintf(pair, sizeof pair, "%s,%s", first, second);
    return strcmp(text, pair) == 0;
}

static bool parse_versions(const char *flag, const char *text, const char *older, bool *has_older,
                           const char *newer, bool *has_newer)
{
    bool both = is_pair(text, older, newer) || is_pair(text, newer, older);
    *has_older = both || strcmp(text, older) == 0;
    *has_newer = both || strcmp(text, newer) == 0;
    if (!*has_older && !*has_newer)
        return fail("%s must be %s, %s or %s,%s, not '%s'", flag, older, newer, older, newer, text);
    return true;
}

static bool parse_switch(const char *flag, const char *text, bool *on)
{
    *on = strcmp(text, "on") == 0;
    if (!*on && strcmp(text, "off") != 0)
        return fail("%s must be on or off, not '%s'", flag, text);
    return true;
}

bool options_parse(char **arguments, struct options *options)
{
    const char *workers = "1";
    const char *batch = NULL;
    const char *timeout = "30";
    const char *http = "1.1,2";
    const char *tls = "1.2,1.3";
    const char *resumption = "off";
    *options = defaults;
    const struct flag flags[] = {
        {"--mode", &options->mode, true},
        {"--listen", &options->listen, true},
        {"--root", &options->root, true},
        {"--cert", &options->certificate, false},
        {"--key", &options->backend.key, false},
        {"--status", &options->status, false},
        {"--workers", &workers, false},
        {"--batch", &batch, false},
        {"--user", &options->backend.user, false},
        {"--timeout", &timeout, false},
        {"--http", &http, false},
        {"--tls", &tls, false},
        {"--resumption", &resumption, false},
        {"--ciphers", &options->tls12_suites, false},
        {"--ciphersuites", &options->tls13_suites, false},
        {"--groups", &options->groups, false},
        {0},
    };
    GUARD(flags_parse(arguments, flags, usage));
    GUARD(parse_versions("--http", http, "1.1", &options->http1, "2", &options->http2));
    GUARD(parse_versions("--tls", tls, "1.2", &options->tls12, "1.3", &options->tls13));
    GUARD(parse_switch("--resumption", resumption, &options->resumption));
    GUARD(text_number("--workers", workers, 1, MAX_WORKERS, &options->workers));
    if (batch)
        GUARD(text_number("--batch", batch, 1, MAILSLOT_MAX_DIGESTS, &options->batch));
    return text_number("--timeout", timeout, 1, 3600, &options->timeout_seconds);
}
