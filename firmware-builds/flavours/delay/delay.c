/* SMIs of a chosen length or rate, for the interference experiment. Every other request goes to the
 * enclave. */
#include <cpu/x86/tsc.h>
#include <device/pci_def.h>
#include <device/pci_ops.h>
#include <southbridge/intel/common/pmbase.h>
#include <southbridge/intel/common/pmutil.h>
#include <string.h>

#include <enclave/delay.h>
#include <enclave/enclave.h>
#include <enclave/operation_number.h>

#include "delay_serve.h"

/* GEN_PMCON_3, which ICH7 and ICH9 have in the same place. */
#define LPC_BRIDGE PCI_DEV(0, 0x1f, 0)
#define TIMER_RATE_REGISTER 0xa4
#define TIMER_RATE_SHIFT 6

CLAIM_OPERATION_NUMBER(count, DELAY_COUNT)
CLAIM_OPERATION_NUMBER(stay, DELAY_STAY)
CLAIM_OPERATION_NUMBER(timer, DELAY_TIMER)

static uint32_t smis;
static uint32_t timer_smis_left;

/* Clearing the bit resets the timer, and setting it starts it. */
static void restart_timer(void)
{
    const uint32_t others = read_pmbase32(SMI_EN) & ~SWSMI_TMR_EN;

    write_pmbase32(SMI_EN, others);
    if (timer_smis_left)
        write_pmbase32(SMI_EN, others | SWSMI_TMR_EN);
}

static enum mailslot_status set_timer(const struct delay_argument *argument)
{
    if (argument->amount > DELAY_MAX_TIMER_SMIS || argument->timer_rate >= DELAY_TIMER_RATES)
        return MAILSLOT_BAD_COUNT;
    pci_update_config8(LPC_BRIDGE, TIMER_RATE_REGISTER, (1 << TIMER_RATE_SHIFT) - 1,
                       argument->timer_rate << TIMER_RATE_SHIFT);
    timer_smis_left = argument->amount;
    restart_timer();
    return MAILSLOT_OK;
}

static enum mailslot_status busy_wait(uint32_t ticks)
{
    if (ticks > DELAY_MAX_TICKS)
        return MAILSLOT_BAD_COUNT;
    const uint64_t began = rdtscll();
    /* No turn takes less than a tick, so this ends even if the TSC stands still. */
    for (uint32_t turn = 0; turn < ticks && rdtscll() - began < ticks; turn++)
        continue;
    return MAILSLOT_OK;
}

static enum mailslot_status run(uint16_t operation, const volatile struct mailslot_request *request)
{
    const volatile struct delay_argument *shared = (const volatile void *)request->digests;
    const struct delay_argument argument = {shared->amount, shared->timer_rate};

    if (request->magic != MAILSLOT_MAGIC)
        return MAILSLOT_BAD_MAGIC;
    if (request->version != MAILSLOT_VERSION)
        return MAILSLOT_BAD_VERSION;
    if (operation == DELAY_STAY)
        return busy_wait(argument.amount);
    if (operation == DELAY_TIMER)
        return set_timer(&argument);
    return MAILSLOT_OK;
}

void delay_serve(struct mailslot *slot)
{
    const struct delay_answer answer = {++smis};

    /* Counted down here, so that the timer stops even if its caller has been killed. */
    if (timer_smis_left) {
        timer_smis_left--;
        restart_timer();
    }

    const uint32_t sequence = __atomic_load_n(&slot->request.sequence, __ATOMIC_ACQUIRE);
    const uint16_t operation = __atomic_load_n(&slot->request.operation, __ATOMIC_RELAXED);
    if (operation < DELAY_COUNT || operation > DELAY_TIMER) {
        enclave_serve(slot);
        return;
    }
    if (sequence == __atomic_load_n(&slot->response.sequence, __ATOMIC_RELAXED))
        return;
    slot->response.status = run(operation, &slot->request);
    slot->response.version = MAILSLOT_VERSION;
    slot->response.count = 0;
    memcpy(slot->response.signatures, &answer, sizeof(answer));
    __atomic_store_n(&slot->response.sequence, sequence, __ATOMIC_RELEASE);
}
