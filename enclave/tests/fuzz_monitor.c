/* Each input is a script of writes to RAM, changes to the enrolment, and requests. No read may
 * leave RAM or exceed its slice, nothing is enrolled twice, and no change is forgotten. */
#include "../monitor/state.h"
#include "kernel_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *script, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *script, size_t size)
{
    static struct monitor booted;
    static uint8_t booted_ram[sizeof(ram)];
    struct monitor_kernel kernel = model_kernel;
    uint32_t enrolments = 0, changed = 0;

    if (!booted.is_started) {
        load_seeded_key();
        boot_model(true);
        booted = monitor;
        memcpy(booted_ram, ram, sizeof(ram));
    }
    monitor = booted;
    memcpy(ram, booted_ram, sizeof(ram));
    CHECK(slice(1).state == MONITOR_UNENROLLED);
    for (const uint8_t *step = script; size - (size_t)(step - script) >= 4; step += 4) {
        const uint32_t place = (uint32_t)(step[1] | step[2] << 8);
        const int action = step[0] % 6;

        if (action == 0)
            ram[place % sizeof(ram)] = step[3];
        else if (action == 1) /* in a table */
            ram[RODATA + place % 56] = step[3];
        else if (action == 2)
            ((uint8_t *)&kernel)[place % sizeof(kernel)] = step[3];
        else if (action == 3)
            enrolments += call(MONITOR_ENROL, &kernel, sizeof(kernel)).status == MAILSLOT_OK;
        else if (action == 4)
            slice(step[3] % 16U);
        else
            CHECK(call(MONITOR_VERDICT, step + 1, 3).status == MAILSLOT_OK);

        const struct monitor_progress now = slice(0);
        CHECK(enrolments == (now.state != MONITOR_UNENROLLED));
        CHECK(now.changed_pages >= changed && now.changed_pages <= now.pages);
        changed = now.changed_pages;
        if (changed || now.state != MONITOR_WATCHING)
            CHECK(ask(MAILSLOT_SIGN, 1).status == now.signing && now.signing != MAILSLOT_OK);
    }
    return 0;
}
