/* The enclave's place in the SMI handler. coreboot lets one CPU in at a time. */
#include <cpu/x86/cache.h>
#include <cpu/x86/smm.h>
#include <string.h>

#include <enclave/enclave.h>
#include <enclave/keygen.h>
#include <enclave/monitor.h>
#include <enclave/platform.h>
#include <enclave/sleep_guard.h>

#include "binding.h"

/* The handler's code and constants, from coreboot's linker script. */
extern unsigned char _text[], _etext[];
extern unsigned char guard_code[], guard_code_end[]; /* from sleep-guard.ld */

static volatile struct binding binding = {.marker = BINDING_MARKER};

void guard_write_back_caches(void)
{
    wbinvd();
}

/* The first request is ramstage's, and brings whatever the TPM gave it. */
static void make_key(struct mailslot *slot)
{
    struct enclave_noise noise = enclave_pc_noise();
    uint8_t *lasting_key = slot->request.digests[LASTING_KEY_DIGEST];

    memcpy(noise.extra, slot->request.digests[0], sizeof(noise.extra));
    if (slot->reserved[0] != SMRAM_PROVED_HIDDEN)
        enclave_withhold_key();
    else if (CONFIG(SMMLAB_LASTING_KEY))
        enclave_keep_lasting_key(&noise, lasting_key);
    else
        enclave_generate_key(&noise);
    if (CONFIG(SMMLAB_INTEGRITY_MONITOR) && slot->reserved[0] == SMRAM_PROVED_HIDDEN)
        monitor_start(&noise, (const void *)slot->request.digests[RAM_LIST_DIGEST],
                      CONFIG(SMMLAB_INTEGRITY_REFUSE));
    if (CONFIG(SMMLAB_SLEEP_GUARD))
        guard_start(&noise, guard_code, (uintptr_t)guard_code_end - (uintptr_t)guard_code);
    /* Before the request is copied to a part of the stack that is never wiped. */
    memset(lasting_key, 0, ENCLAVE_SCALAR_SIZE);
}

/* Runs on every SMI, and no board defines it. Q35 has a cpu_smi_handler, and never calls
 * mainboard_smi_apmc. */
void northbridge_smi_handler(void)
{
    static bool started;
    struct mailslot *slot = (struct mailslot *)(uintptr_t)binding.mailslot;

    /* Each time, as a flipped bit could move the address. */
    if (!slot || smm_points_to_smram(slot, sizeof(*slot)))
        return;
    if (!started) {
        if (slot->request.sequence == slot->response.sequence)
            return;
        started = true;
        enclave_watch_image(_text, (uintptr_t)_etext - (uintptr_t)_text);
        make_key(slot);
    }
    enclave_serve(slot);
}
