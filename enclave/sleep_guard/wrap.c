#include "wrap.h"

#include <string.h>

#include <bearssl.h>

#include "../src/key.h"
#include "../src/p256.h"
#include "../src/wipe.h"
#include "box.h"

struct wrapped_key guard_wrapped;

/* From the key, and not from a generator, whose state in one sleep's DRAM would open the next. */
SECRET_FRAME static void derive(uint8_t bytes[MAILSLOT_HASH_SIZE], char purpose,
                                const uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    br_sha256_context hash;

    br_sha256_init(&hash);
    br_sha256_update(&hash, &purpose, sizeof(purpose));
    br_sha256_update(&hash, &guard_wrapped.wraps, sizeof(guard_wrapped.wraps));
    br_sha256_update(&hash, scalar, ENCLAVE_SCALAR_SIZE);
    br_sha256_out(&hash, bytes);
}

SECRET_FRAME static enum mailslot_status save(struct saved_key *saved)
{
    struct vault_key key;
    const enum mailslot_status status = enclave_vault_open(&key, &saved->count);

    if (status != MAILSLOT_OK)
        return status;
    memcpy(saved->scalar, key.scalar, sizeof(saved->scalar));
    saved->entropy_sources = key.entropy_sources;
    return MAILSLOT_OK;
}

enum mailslot_status guard_wrap_key(void)
{
    struct saved_key saved;
    uint8_t own[ENCLAVE_SCALAR_SIZE], secret[GUARD_SECRET_SIZE];
    const enum mailslot_status status = save(&saved);

    if (status != MAILSLOT_OK)
        return status;
    guard_wrapped.wraps++;
    derive(own, 'E', saved.scalar);
    if (!enclave_p256_public_key(own, guard_wrapped.exchange))
        return MAILSLOT_TAMPERED;
    if (!box_agree(secret, own, guard_wrapped.tpm_key))
        return MAILSLOT_TAMPERED;
    box_seal(secret, &saved, sizeof(saved), guard_wrapped.tag);
    guard_wrapped.sealed = saved;
    return MAILSLOT_OK;
}

enum mailslot_status guard_unwrap_key(const uint8_t secret[GUARD_SECRET_SIZE])
{
    struct saved_key saved = guard_wrapped.sealed;
    union {
        struct vault_layout layout;
        uint8_t bytes[MAILSLOT_HASH_SIZE];
    } drawn;

    if (!box_open(secret, &saved, sizeof(saved), guard_wrapped.tag))
        return MAILSLOT_BAD_SECRET;
    derive(drawn.bytes, 'L', saved.scalar);
    drawn.layout.first_serial = saved.count.first_serial;

    const enum mailslot_status status =
        enclave_key_install(saved.scalar, (uint32_t)saved.entropy_sources, &drawn.layout);
    if (status == MAILSLOT_OK)
        enclave_vault_set_signatures(saved.count.signatures);
    return status;
}
