/* A key file, with OpenSSL's own ECDSA behind the same requests as the enclave's. */
#ifndef KEY_OPEN_KEY_H
#define KEY_OPEN_KEY_H

#include "key/backend.h"

#include <openssl/evp.h>

struct open_key {
    EVP_PKEY_CTX *signing;
    uint8_t public_key[MAILSLOT_PUBLIC_KEY_SIZE];
    uint64_t signatures;
};

bool open_key_load(struct open_key *key, const char *path);
enum backend_progress open_key_answer(struct open_key *key, const struct mailslot_request *request,
                                      struct mailslot_response *response);
void open_key_close(struct open_key *key);

#endif
