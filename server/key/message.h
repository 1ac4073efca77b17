/* Something to sign or verify, as the provider, the PKCS#11 module and smmlab-ctl all take it in.
 */
#ifndef KEY_MESSAGE_H
#define KEY_MESSAGE_H

#include <enclave/mailslot.h>
#include <openssl/evp.h>
#include <stdbool.h>

/* ECDSA takes a digest of any size as a number: its first 256 bits. */
void message_fit_digest(const uint8_t *digest, size_t size, uint8_t fitted[MAILSLOT_DIGEST_SIZE]);

/* `*hash` may be NULL or a used one. The caller frees it. */
bool message_begin(EVP_MD_CTX **hash, const EVP_MD *digest);
bool message_finish(EVP_MD_CTX *hash, uint8_t fitted[MAILSLOT_DIGEST_SIZE]);

#endif
