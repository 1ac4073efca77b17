/* The cipher suites and groups that the flags name. */
#ifndef HTTPD_CIPHER_SUITES_H
#define HTTPD_CIPHER_SUITES_H

#include "httpd/options.h"

#include <openssl/ssl.h>

/* OpenSSL skips a name that it does not know. This refuses it: an experiment depends on each. */
bool suites_configure(SSL_CTX *context, const struct options *options);

#endif
