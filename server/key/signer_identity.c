#include "key/signer_identity.h"

#include <stdio.h>

struct identity identity_of(const struct signer *signer)
{
    struct identity identity = {"null", "null"};
    if (signer->backend->uses_enclave) {
        char hex[HEX_SIZE(MAILSLOT_HASH_SIZE)];
        text_hex(hex, signer->info.source_hash, MAILSLOT_HASH_SIZE);
        (void)snprintf(identity.hash, sizeof identity.hash, "\"%s\"", hex);
        (void)snprintf(identity.word_bits, sizeof identity.word_bits, "%u", signer->info.word_bits);
    }
    return identity;
}
