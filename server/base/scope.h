/* Variables that release what they hold when they leave scope. */
#ifndef BASE_SCOPE_H
#define BASE_SCOPE_H

#include <openssl/bio.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/x509.h>
#include <unistd.h>

#define SCOPED(type) __attribute__((cleanup(scope_free_##type))) __typeof__(type) *
#define SCOPED_FD __attribute__((cleanup(scope_close))) int

#define SCOPE_DEFINE(type)                                                                         \
    static inline void scope_free_##type(__typeof__(type) **held)                                  \
    {                                                                                              \
        type##_free(*held);                                                                        \
    }

SCOPE_DEFINE(BIO)
SCOPE_DEFINE(ECDSA_SIG)
SCOPE_DEFINE(EVP_MD_CTX)
SCOPE_DEFINE(EVP_PKEY)
SCOPE_DEFINE(EVP_PKEY_CTX)
SCOPE_DEFINE(X509)
SCOPE_DEFINE(X509_REQ)

static inline void scope_close(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

/* Hands a scoped descriptor on to a new owner. */
static inline int scope_take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

#endif
