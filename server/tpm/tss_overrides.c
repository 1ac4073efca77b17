/* Functions that the TSS's enhanced API calls, replaced throughout smmlab-tpm. */
#include <malloc.h>
#include <openssl/crypto.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

/* The TSS frees secrets and session keys without wiping them. A sanitizer needs its own free(). */
#ifndef __SANITIZE_ADDRESS__
void glibc_free(void *memory) __asm__("__libc_free");

EXPORTED void free(void *memory) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    if (memory)
        explicit_bzero(memory, malloc_usable_size(memory));
    glibc_free(memory);
}
#endif

/* The TSS sets OpenSSL up anew for each hash, which would be most of a signature's time. It gets
 * the default context instead, which OSSL_LIB_CTX_free() leaves alone. */
EXPORTED OSSL_LIB_CTX *OSSL_LIB_CTX_new(void)
{
    return OSSL_LIB_CTX_get0_global_default();
}
