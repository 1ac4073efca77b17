/* The guard's states, and what leads from one to another. */
#include <string.h>

#include "../src/entropy.h"
#include "../src/image_sums.h"
#include "../src/operation.h"
#include "../src/p256.h"
#include "../src/wipe.h"
#include "box.h"
#include "wrap.h"

static struct {
    uint8_t state;
    struct enclave_noise noise;
    const void *code;
    uint32_t code_size;
    struct image_sums code_sums;
} guard;

/* The secret passes through Linux, which wipes nothing. Sealed to this, what stays of it there
 * cannot open an earlier copy of SMRAM. So its noise is new: that copy has all else. */
static struct {
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];
    uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE];
    bool is_open;
} channel;

/* Not on the stack, of which the 64-bit signer leaves little. */
static struct guard_request asked;

void guard_start(const struct enclave_noise *noise, const void *code, size_t size)
{
    memset(&guard_wrapped, 0, sizeof(guard_wrapped));
    guard.state = GUARD_UNENROLLED;
    guard.noise.read_rdrand = noise->read_rdrand;
    guard.noise.read_clock = noise->read_clock;
    guard.code = code;
    guard.code_size = (uint32_t)size;
    enclave_sum_image(&guard.code_sums, code, guard.code_size);
}

SECRET_FRAME static bool is_code_intact(void)
{
    struct image_sums now = {0};

    enclave_sum_image(&now, guard.code, guard.code_size);
    return memcmp(&now, &guard.code_sums, sizeof(now)) == 0;
}

static void forget_wrapped_key(void)
{
    enclave_wipe(&guard_wrapped.sealed, sizeof(guard_wrapped.sealed));
    enclave_wipe(guard_wrapped.exchange, sizeof(guard_wrapped.exchange));
}

static void delete_key(enum mailslot_status reason)
{
    enclave_vault_wipe(reason);
    forget_wrapped_key();
    guard.state = GUARD_DELETED;
}

SECRET_FRAME static enum mailslot_status enrol(void)
{
    static const uint8_t one[ENCLAVE_SCALAR_SIZE] = {[ENCLAVE_SCALAR_SIZE - 1] = 1};
    uint8_t unused[GUARD_SECRET_SIZE];

    if (guard.state != GUARD_UNENROLLED || !box_agree(unused, one, asked.point))
        return MAILSLOT_BAD_ACTION;
    memcpy(guard_wrapped.tpm_key, asked.point, sizeof(asked.point));
    guard.state = GUARD_UNLOCKED;
    return MAILSLOT_OK;
}

/* The machine sleeps whatever the answer, so a key that cannot be wrapped must go. */
static void lock(void)
{
    if (guard.state == GUARD_LOCKED || guard.state == GUARD_DELETED)
        return;

    const enum mailslot_status status =
        guard.state == GUARD_UNLOCKED ? guard_wrap_key() : MAILSLOT_DELETED;
    if (status != MAILSLOT_OK) {
        delete_key(status);
        return;
    }
    enclave_vault_wipe(MAILSLOT_LOCKED);
    guard.state = GUARD_LOCKED;
}

static enum mailslot_status open_channel(void)
{
    if (guard.state != GUARD_LOCKED)
        return MAILSLOT_BAD_ACTION;
    /* Noise that fails its health test is still taken, as a refusal would lose the key. */
    enclave_entropy_gather(&guard.noise, channel.scalar);
    channel.is_open = enclave_p256_public_key(channel.scalar, channel.point);
    return channel.is_open ? MAILSLOT_OK : MAILSLOT_NO_ENTROPY;
}

SECRET_FRAME static bool open_request(void)
{
    uint8_t secret[GUARD_SECRET_SIZE];

    if (!channel.is_open || !box_agree(secret, channel.scalar, asked.point))
        return false;
    return box_open(secret, &asked.unlock, sizeof(asked.unlock), asked.tag);
}

static enum mailslot_status unlock(void)
{
    if (guard.state != GUARD_LOCKED || !open_request())
        return MAILSLOT_BAD_ACTION;

    const enum mailslot_status status = guard_unwrap_key(asked.unlock.secret);
    if (status != MAILSLOT_OK)
        return status;
    forget_wrapped_key();
    guard.state = asked.unlock.ends_enrolment ? GUARD_UNENROLLED : GUARD_UNLOCKED;
    return MAILSLOT_OK;
}

SECRET_FRAME static enum mailslot_status act(void)
{
    if (!is_code_intact()) {
        delete_key(MAILSLOT_TAMPERED);
        return MAILSLOT_TAMPERED;
    }
    switch (asked.action) {
    case GUARD_STATUS:
        return MAILSLOT_OK;
    case GUARD_ENROL:
        return enrol();
    case GUARD_LOCK:
        lock();
        return MAILSLOT_OK;
    case GUARD_OPEN_CHANNEL:
        return open_channel();
    case GUARD_UNLOCK:
        return unlock();
    case GUARD_DELETE:
        delete_key(MAILSLOT_DELETED);
        return MAILSLOT_OK;
    default:
        return MAILSLOT_BAD_ACTION;
    }
}

OPERATION(sleep_guard, SLEEP_GUARD_OPERATION, 0, 0)
{
    struct guard_status *answer = (void *)response->signatures;

    memcpy(&asked, request->digests, sizeof(asked));

    const uint32_t action = asked.action;
    const enum mailslot_status status = act();

    enclave_wipe_stack();
    enclave_wipe(&asked, sizeof(asked));
    /* At a lock too, as a message for it may be lying in RAM. */
    if (action != GUARD_STATUS && action != GUARD_OPEN_CHANNEL) {
        enclave_wipe(&channel, sizeof(channel));
        guard_write_back_caches();
    }
    if (status != MAILSLOT_OK)
        return status;
    answer->state = guard.state;
    memcpy(answer->tpm_key, guard_wrapped.tpm_key, sizeof(answer->tpm_key));
    memcpy(answer->exchange, guard_wrapped.exchange, sizeof(answer->exchange));
    memcpy(answer->channel, channel.point, sizeof(answer->channel));
    return MAILSLOT_OK;
}
