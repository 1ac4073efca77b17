#include "httpd/certificate_chain.h"

#include "base/fail.h"
#include "base/scope.h"
#include "httpd/limits.h"
#include "key/certificate.h"
#include "key/provider.h"

#include <err.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* The file's own text is not kept, as it may hold a private key beside the certificates. */
struct published_chain {
    _Atomic uint64_t generation; /* odd while it is being written */
    size_t size;
    unsigned char der[MAX_CHAIN_SIZE]; /* one certificate after another */
};

typedef STACK_OF(X509) certificate_list;

static void certificate_list_free(certificate_list *list)
{
    sk_X509_pop_free(list, X509_free);
}
SCOPE_DEFINE(certificate_list)

static bool install(const struct chain *chain, const unsigned char *der, size_t size)
{
    const unsigned char *end = der + size;
    SCOPED(X509) leaf = d2i_X509(NULL, &der, end - der);
    SCOPED(certificate_list) issuers = sk_X509_new_null();
    while (leaf && der < end) {
        X509 *issuer = d2i_X509(NULL, &der, end - der);
        if (!issuer || !sk_X509_push(issuers, issuer)) {
            X509_free(issuer);
            break;
        }
    }
    if (leaf && !X509_check_private_key(leaf, chain->key)) {
        ERR_clear_error();
        return fail("the certificate %s does not match the key of mode %s; "
                    "`smmlab-ctl csr` makes a request for one that does",
                    chain->path, chain->mode);
    }
    if (!leaf || der != end ||
        SSL_CTX_use_cert_and_key(chain->tls, leaf, chain->key, issuers, 1) != 1)
        return fail_openssl("cannot use the certificate %s", chain->path);
    return true;
}

static bool read_certificates(const char *path, BIO *der)
{
    struct stat status;
    /* A FIFO must not hang the process. */
    SCOPED_FD fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status))
        return fail_errno("cannot load the certificate %s", path);
    if (!S_ISREG(status.st_mode) || status.st_size > MAX_CHAIN_SIZE)
        return fail("the certificate %s must be a file of at most %d bytes", path, MAX_CHAIN_SIZE);
    SCOPED(BIO) file = BIO_new_fd(fd, BIO_NOCLOSE);
    for (int count = 0; file; count++) {
        SCOPED(X509) certificate = PEM_read_bio_X509(file, NULL, NULL, "");
        if (!certificate && count && ERR_GET_REASON(ERR_peek_error()) == PEM_R_NO_START_LINE) {
            ERR_clear_error();
            return true;
        }
        if (!certificate || !i2d_X509_bio(der, certificate))
            break;
    }
    return fail_openssl("cannot load the certificate %s", path);
}

bool chain_reload(struct chain *chain)
{
    if (!chain->path)
        return fail("the server was started without --cert");
    SCOPED(BIO) buffer = BIO_new(BIO_s_mem());
    if (!buffer)
        return fail("out of memory");
    GUARD(read_certificates(chain->path, buffer));
    unsigned char *der = NULL;
    size_t size = (size_t)BIO_get_mem_data(buffer, &der);
    struct published_chain *published = chain->published;
    if (size > sizeof published->der)
        return fail("the certificate %s grew while it was being read", chain->path);
    GUARD(install(chain, der, size));
    published->generation++;
    published->size = size;
    memcpy(published->der, der, size);
    chain->generation = ++published->generation;
    return true;
}

bool chain_open(struct chain *chain, SSL_CTX *tls, const char *path, struct signer *signer)
{
    void *shared = mmap(NULL, sizeof *chain->published, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return fail_errno("cannot map memory for the certificate");
    *chain = (struct chain){tls, provider_key(signer), path, signer->backend->name, shared, 0};
    if (!chain->key)
        return false;
    if (path)
        return chain_reload(chain);
    SCOPED(X509) certificate = certificate_self_signed(signer);
    GUARD(certificate);
    if (SSL_CTX_use_cert_and_key(tls, certificate, chain->key, NULL, 1) != 1)
        return fail_openssl("cannot use a self-signed certificate");
    return true;
}

void chain_close(struct chain *chain)
{
    EVP_PKEY_free(chain->key);
}

bool chain_subscribe(struct chain *chain)
{
    if (mprotect(chain->published, sizeof *chain->published, PROT_READ) != 0)
        return fail_errno("cannot protect the certificate");
    return true;
}

void chain_refresh(struct chain *chain)
{
    static unsigned char copy[MAX_CHAIN_SIZE];
    const struct published_chain *published = chain->published;
    uint64_t generation = published->generation;
    if (generation == chain->generation || generation % 2)
        return;
    size_t size = published->size;
    if (size > sizeof copy)
        return;
    memcpy(copy, published->der, size);
    atomic_thread_fence(memory_order_acquire);
    if (published->generation != generation)
        return;
    if (install(chain, copy, size))
        chain->generation = generation;
    else
        warnx("a worker keeps the old certificate: %s", fail_message());
}
