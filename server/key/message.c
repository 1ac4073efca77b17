#include "key/message.h"

#include "base/fail.h"

#include <string.h>
#include <sys/param.h>

void message_fit_digest(const uint8_t *digest, size_t size, uint8_t fitted[MAILSLOT_DIGEST_SIZE])
{
    size_t used = MIN(size, MAILSLOT_DIGEST_SIZE);
    memset(fitted, 0, MAILSLOT_DIGEST_SIZE);
    if (used)
        memcpy(fitted + MAILSLOT_DIGEST_SIZE - used, digest, used);
}

bool message_begin(EVP_MD_CTX **hash, const EVP_MD *digest)
{
    if (!*hash)
        *hash = EVP_MD_CTX_new();
    if (!*hash || !EVP_DigestInit_ex2(*hash, digest, NULL))
        return fail_openssl("cannot start a digest");
    return true;
}

bool message_finish(EVP_MD_CTX *hash, uint8_t fitted[MAILSLOT_DIGEST_SIZE])
{
    uint8_t digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!hash || !EVP_DigestFinal_ex(hash, digest, &size))
        return fail_openssl("cannot finish the digest");
    message_fit_digest(digest, size, fitted);
    return true;
}
