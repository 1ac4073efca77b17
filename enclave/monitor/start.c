#include <string.h>

#include "../src/entropy.h"
#include "../src/p256.h"
#include "../src/wipe.h"
#include "state.h"

struct monitor monitor;

SECRET_FRAME static bool make_secrets(const struct enclave_noise *noise)
{
    uint8_t seed[ENCLAVE_SEED_SIZE];

    if (!enclave_entropy_gather(noise, seed))
        return false;
    br_hmac_drbg_init(&monitor.generator, &br_sha256_vtable, seed, sizeof(seed));
    br_hmac_drbg_update(&monitor.generator, "monitor", sizeof("monitor"));
    br_hmac_drbg_generate(&monitor.generator, monitor.tag_key, sizeof(monitor.tag_key));
    br_hmac_drbg_generate(&monitor.generator, monitor.scalar, sizeof(monitor.scalar));
    return enclave_p256_public_key(monitor.scalar, monitor.public_key);
}

void monitor_start(const struct enclave_noise *noise,
                   const struct monitor_range ram[MONITOR_MAX_RAM_RANGES], bool refuses)
{
    memset(&monitor, 0, sizeof(monitor));
    memcpy(monitor.ram, ram, sizeof(monitor.ram));
    monitor.refuses = refuses;
    monitor.is_started = make_secrets(noise);
    enclave_wipe_stack();
}

static enum mailslot_status judge_signing(uint32_t signatures)
{
    if (!monitor.refuses)
        return MAILSLOT_OK;
    if (monitor.progress.changed_pages)
        return MAILSLOT_KERNEL_CHANGED;
    if (monitor.progress.state != MONITOR_WATCHING)
        return MAILSLOT_NOT_ENROLLED;
    return monitor.credit < signatures ? MAILSLOT_MONITOR_STALLED : MAILSLOT_OK;
}

enum mailslot_status monitor_permit(uint32_t signatures)
{
    const enum mailslot_status status = judge_signing(signatures);

    if (monitor.refuses && status == MAILSLOT_OK)
        monitor.credit -= signatures;
    if (status == MAILSLOT_MONITOR_STALLED)
        monitor.credit = 0;
    return status;
}

struct monitor_progress monitor_progress(void)
{
    struct monitor_progress progress = monitor.progress;

    progress.signing = judge_signing(1);
    return progress;
}
