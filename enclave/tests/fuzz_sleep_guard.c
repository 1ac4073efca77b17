/* Each input is a script of requests, some spoilt. Only the TPM's secret unlocks, the key never
 * changes, and a deletion is never undone. */
#include "guard_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *script, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *script, size_t size)
{
    boot_guard();
    act(GUARD_STATUS);

    const struct mailslot_response first = ask(MAILSLOT_PUBLIC_KEY, 0);

    for (size_t at = 0; at + 3 <= size && at < 48; at += 3) {
        const uint8_t *step = script + at, before = seen.state;
        struct guard_request asked = {.action = step[0] % 8U};
        const bool is_unlock = asked.action == GUARD_UNLOCK && before == GUARD_LOCKED;

        CHECK(enclave_p256_public_key(tpm_scalar, asked.point));
        if (is_unlock)
            asked = unlock_request(tpm_scalar, step[0] & 8);
        ((uint8_t *)&asked)[step[1] % (offsetof(struct guard_request, tag) + GUARD_TAG_SIZE)] ^=
            step[2];
        send(&asked);

        const bool has_key = seen.state == GUARD_UNENROLLED || seen.state == GUARD_UNLOCKED;
        const struct mailslot_response now = ask(MAILSLOT_PUBLIC_KEY, 0);
        CHECK(has_key == !vault_is_wiped());
        CHECK(has_key == !memcmp(now.public_key, first.public_key, sizeof(now.public_key)));
        CHECK(before != GUARD_LOCKED || has_key == (is_unlock && step[2] == 0));
        CHECK(before != GUARD_DELETED || seen.state == GUARD_DELETED);
    }
    return 0;
}
