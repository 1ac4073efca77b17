/* Reserves the mailslot, and has the key made and measured before the payload starts. */
#include <acpi/acpi.h>
#include <arch/io.h>
#include <bootstate.h>
#include <cbmem.h>
#include <console/console.h>
#include <string.h>
#include <timer.h>

#include <enclave/enclave.h>

#include "binding.h"
#include "lasting_key.h"
#include "measure.h"
#include "monitor_ram.h"
#include "smram.h"
#include "tpm2.h"
#include "tpm_random.h"

#define ANSWER_DEADLINE_MS 10000
#define NOT_READY "smmlab: enclave not ready: "

extern unsigned char _binary_smm_start[], _binary_smm_end[];

static volatile struct mailslot *slot;

static struct binding *find_binding(void)
{
    for (unsigned char *at = _binary_smm_start; at + sizeof(struct binding) <= _binary_smm_end;
         at++) {
        if (memcmp(at, BINDING_MARKER, sizeof(BINDING_MARKER)) == 0)
            return (struct binding *)at;
    }
    return NULL;
}

static void bind_mailslot(void *unused)
{
    /* On resume CBMEM has been in the kernel's hands, so no address in it can be trusted. */
    if (acpi_is_wakeup_s3()) {
        printk(BIOS_ERR, NOT_READY "it stays off after a suspend, until the next boot\n");
        return;
    }

    struct binding *binding = find_binding();
    if (!binding) {
        printk(BIOS_ERR, NOT_READY "the SMI handler was built without it\n");
        return;
    }

    void *page = cbmem_add(MAILSLOT_CBMEM_ID, MAILSLOT_SIZE);
    if (!page || !IS_ALIGNED((uintptr_t)page, MAILSLOT_SIZE)) {
        printk(BIOS_ERR, NOT_READY "CBMEM has no whole page for the mailslot\n");
        return;
    }
    slot = memset(page, 0, MAILSLOT_SIZE);
    binding->mailslot = (uintptr_t)page;
}

static bool send_request(uint16_t operation)
{
    const uint32_t sequence = slot->request.sequence + 1;

    slot->request.magic = MAILSLOT_MAGIC;
    slot->request.version = MAILSLOT_VERSION;
    slot->request.operation = operation;
    slot->request.sequence = sequence;
    outb(MAILSLOT_APM_COMMAND, MAILSLOT_APM_PORT);
    if (!wait_ms(ANSWER_DEADLINE_MS, slot->response.sequence == sequence)) {
        printk(BIOS_ERR, NOT_READY "the SMI handler did not answer\n");
        return false;
    }

    uint32_t status = slot->response.status;
    if (status == MAILSLOT_OK && operation == MAILSLOT_INFO)
        status = slot->response.info.key_status;
    if (status != MAILSLOT_OK)
        printk(BIOS_ERR, NOT_READY "%s\n", enclave_status_text(status));
    return status == MAILSLOT_OK;
}

static bool make_key(void)
{
    if (!slot)
        return false;

    volatile uint8_t *lasting_key = slot->request.digests[LASTING_KEY_DIGEST];
    const bool hidden = smram_is_hidden();

    if (CONFIG(SMMLAB_LASTING_KEY) && hidden)
        derive_lasting_key(lasting_key);
    if (CONFIG(SMMLAB_INTEGRITY_MONITOR))
        list_ram((void *)slot->request.digests[RAM_LIST_DIGEST]);
    slot->reserved[0] = hidden ? SMRAM_PROVED_HIDDEN : 0;
    const bool made = send_request(MAILSLOT_INFO);
    slot->reserved[0] = 0;
    memset((void *)lasting_key, 0, ENCLAVE_SCALAR_SIZE); /* the handler may not have run */
    if (!made)
        return false;

    uint32_t sources = slot->response.info.entropy_sources;
    printk(BIOS_NOTICE, "smmlab: enclave ready: mailslot at %p, entropy from%s%s\n", slot,
           sources & MAILSLOT_ENTROPY_RDRAND ? " rdrand" : "",
           sources & MAILSLOT_ENTROPY_JITTER ? " jitter" : "");
    return true;
}

static const uint8_t *fetch_monitor_key(void)
{
    const struct monitor_verdict *verdict = (const void *)slot->response.signatures;

    return send_request(MONITOR_VERDICT) ? verdict->public_key : NULL;
}

static void start_enclave(void *unused)
{
    /* If the TPM woke later, root could fill its empty PCRs as we would have, and get the key. */
    if (CONFIG(SMMLAB_LASTING_KEY) && !has_tpm2())
        die("smmlab: a lasting key needs a TPM 2.0, and none answers\n");
    if (CONFIG(SMMLAB_LASTING_KEY))
        measure_file_system();
    if (CONFIG(TPM2) && slot)
        offer_tpm_random(slot);

    const bool ready = make_key();

    if (CONFIG(TPM2) && slot)
        erase_tpm_random(slot);
    if (CONFIG(TPM_MEASURED_BOOT)) {
        if (!CONFIG(SMMLAB_LASTING_KEY))
            measure_file_system();
        if (ready && send_request(MAILSLOT_PUBLIC_KEY))
            measure_enclave_key((const uint8_t *)slot->response.public_key);
        else
            measure_enclave_key(NULL);
        if (CONFIG(SMMLAB_INTEGRITY_MONITOR))
            measure_monitor_key(ready ? fetch_monitor_key() : NULL);
    }
}

/* The handler is loaded and SMRAM locked between these two, as the CPUs start. */
BOOT_STATE_INIT_ENTRY(BS_PRE_DEVICE, BS_ON_EXIT, bind_mailslot, NULL);
BOOT_STATE_INIT_ENTRY(BS_POST_DEVICE, BS_ON_EXIT, start_enclave, NULL);
