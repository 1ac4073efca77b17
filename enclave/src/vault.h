/* Where the key rests: at a random place in a field of canaries, with its hash. Work is done on a
 * checked copy, so the callers of these functions wipe the stack afterwards. */
#ifndef ENCLAVE_VAULT_H
#define ENCLAVE_VAULT_H

#include <stdbool.h>

#include <enclave/enclave.h>

#include "serial.h"

#define VAULT_WORDS 512

struct vault_key {
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];
    uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE];
    uint8_t unused[3];
    uint32_t entropy_sources;
    uint8_t check[MAILSLOT_HASH_SIZE]; /* SHA-256 of all the above */
};

/* Random bits, which owe nothing to the key. */
struct vault_layout {
    uint64_t canary;
    uint32_t place;
    struct serial first_serial;
};

struct vault_count {
    uint64_t signatures;
    struct serial first_serial;
};

/* A number that shows when a bit of it has flipped. */
struct mirrored {
    uint64_t value;
    uint64_t complement;
};

struct vault {
    struct mirrored status;
    struct mirrored place; /* the key's first word */
    struct mirrored canary;
    struct mirrored signatures;
    struct mirrored first_serial[2];
    uint64_t words[VAULT_WORDS];
};

/* Outside vault.c, only for tests to damage. */
extern struct vault enclave_vault;

/* Fills in the key's check. */
void enclave_vault_store(struct vault_key *key, const struct vault_layout *layout);

/* Copies the key out, or says why there is none. Any damage wipes the vault. */
enum mailslot_status enclave_vault_open(struct vault_key *key, struct vault_count *count);

bool enclave_vault_key_intact(const struct vault_key *key);
void enclave_vault_set_signatures(uint64_t signatures);

/* Returns the reason, which requests get from then on. */
enum mailslot_status enclave_vault_wipe(enum mailslot_status reason);

#endif
