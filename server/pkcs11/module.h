/* smmlab-pkcs11.so: a token for each key reference, with one key pair and no login. */
#ifndef PKCS11_MODULE_H
#define PKCS11_MODULE_H

#include "key/signer.h"

#include <openssl/evp.h>
#include <p11-kit/pkcs11.h>

/* Returns from the calling function unless the call gives CKR_OK. */
#define REQUIRE_OK(call)                                                                           \
    do {                                                                                           \
        CK_RV outcome = (call);                                                                    \
        if (outcome != CKR_OK)                                                                     \
            return outcome;                                                                        \
    } while (0)

enum object {
    PRIVATE_KEY = 1,
    PUBLIC_KEY = 2,
};

struct token {
    struct signer *signer;
    uint8_t id[20]; /* the public key's SHA-1, as certificates name it */
    char label[33];
};

struct operation {
    bool is_active;
    bool is_bare; /* it takes a digest, and not a message */
    EVP_MD_CTX *hash;
};

/* The caller lets one thread use a session at a time, as the standard demands. */
struct session {
    struct session *next;
    CK_SESSION_HANDLE handle;
    CK_SLOT_ID slot;
    const struct token *token;
    CK_FLAGS flags;
    bool is_finding;
    CK_OBJECT_HANDLE found[2];
    CK_ULONG found_count;
    struct operation signing;
    struct operation verifying;
};

/* tokens.c. A token's slot is its place among those whose key could be opened. */
void tokens_open(void);
void tokens_close(void);
CK_RV tokens_find(CK_SLOT_ID slot, const struct token **token);
CK_RV tokens_require_open(void);

/* sessions.c */
CK_RV sessions_find(CK_SESSION_HANDLE handle, struct session **session);
void sessions_close_all(void);

/* The standard's way to return a list: with `items` NULL, or too little room, only its length. */
CK_RV return_list(CK_ULONG *items, CK_ULONG *room, const CK_ULONG *list, CK_ULONG count);

/* The standard's texts are padded with spaces, and have no terminator. */
#define SET_TEXT(field, text) set_text(field, sizeof(field), text)
void set_text(unsigned char *field, size_t size, const char *text);

#endif
