/* The certificate chain. The first process reads and checks it, and shares it with the workers. */
#ifndef HTTPD_CERTIFICATE_CHAIN_H
#define HTTPD_CERTIFICATE_CHAIN_H

#include "key/signer.h"

#include <openssl/ssl.h>

struct chain {
    SSL_CTX *tls;
    EVP_PKEY *key;
    const char *path; /* NULL for a self-signed certificate */
    const char *mode;
    struct published_chain *published;
    uint64_t generation; /* the one that this process uses */
};

bool chain_open(struct chain *chain, SSL_CTX *tls, const char *path, struct signer *signer);
void chain_close(struct chain *chain);

/* If this succeeds, every connection accepted afterwards has the new chain. If not, none has. */
bool chain_reload(struct chain *chain);

/* For workers: giving up the right to publish, and catching up before each connection. */
bool chain_subscribe(struct chain *chain);
void chain_refresh(struct chain *chain);

#endif
