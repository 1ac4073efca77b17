/* Taking the key out of the vault, and putting it back. The callers wipe the stack. */
#ifndef SLEEP_GUARD_WRAP_H
#define SLEEP_GUARD_WRAP_H

#include <enclave/sleep_guard.h>

#include "../src/vault.h"

struct saved_key {
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];
    struct vault_count count; /* or its nonces would come again */
    uint64_t entropy_sources;
};

/* The audit reads this from a dump, so its layout is fixed. */
struct wrapped_key {
    uint8_t tpm_key[MAILSLOT_PUBLIC_KEY_SIZE];
    uint8_t exchange[MAILSLOT_PUBLIC_KEY_SIZE];
    uint8_t unused[6];
    uint64_t wraps;
    struct saved_key sealed;
    uint8_t tag[GUARD_TAG_SIZE];
};

_Static_assert(sizeof(struct wrapped_key) == 224, "the wrapped key's layout is fixed");

/* Outside the guard, only for tests to damage. */
extern struct wrapped_key guard_wrapped;

/* Leaves the vault as it is. */
enum mailslot_status guard_wrap_key(void);

/* A refusal changes nothing. */
enum mailslot_status guard_unwrap_key(const uint8_t secret[GUARD_SECRET_SIZE]);

#endif
