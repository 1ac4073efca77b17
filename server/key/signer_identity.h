/* Which code signs, as the members of a JSON object give it. */
#ifndef KEY_SIGNER_IDENTITY_H
#define KEY_SIGNER_IDENTITY_H

#include "base/text.h"
#include "key/signer.h"

/* Both are `null` where the enclave does not sign. */
struct identity {
    char hash[HEX_SIZE(MAILSLOT_HASH_SIZE) + 2];
    char word_bits[12];
};

struct identity identity_of(const struct signer *signer);

#endif
