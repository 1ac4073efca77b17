/* Has every suspend lock the key. s2idle raises no SMI, but Linux calls the _DSM of ACPI's "low
 * power S0 idle" device once all programs are frozen. That method posts an ordinary request. */
#include <acpi/acpigen.h>
#include <arch/io.h>
#include <bootstate.h>
#include <cbmem.h>
#include <device/device.h>

#include <enclave/sleep_guard.h>

#define INTEL_UUID "c4eb40a0-6cd2-11e2-bcfd-0800200c9a66"
#define MICROSOFT_UUID "11e00d56-ce64-47ce-837b-1f898f9aa461" /* which Linux asks for on AMD */
#define ENTRY 5
#define EXIT 6
/* In the scratch port after the SMI's, where smmlab/hosts/vm/sleep.py looks. */
#define ASLEEP 0x53
/* A frozen caller must not take the answer for that to its own request. */
#define SEQUENCE_STEP 0x10000
#define ATTEMPTS 5000 /* a millisecond apart */

static void write_fields(void)
{
    const uintptr_t slot = (uintptr_t)cbmem_find(MAILSLOT_CBMEM_ID);
    const struct opregion memory = OPREGION("SLOT", SYSTEMMEMORY, slot, MAILSLOT_SIZE);
    const struct opregion ports = OPREGION("APMP", SYSTEMIO, MAILSLOT_APM_PORT, 2);
    const struct fieldlist words[] = {
        FIELDLIST_NAMESTR("ASEQ", 32),
        FIELDLIST_NAMESTR("MAGC", 32),
        FIELDLIST_NAMESTR("VERS", 16),
        FIELDLIST_NAMESTR("OPER", 16),
        FIELDLIST_NAMESTR("CONT", 32),
        FIELDLIST_NAMESTR("ACTN", 32),
        FIELDLIST_OFFSET(offsetof(struct mailslot, response)),
        FIELDLIST_NAMESTR("RSEQ", 32),
    };
    const struct fieldlist bytes[] = {FIELDLIST_NAMESTR("SMIC", 8), FIELDLIST_NAMESTR("MARK", 8)};

    acpigen_write_opregion(&memory);
    acpigen_write_field("SLOT", words, ARRAY_SIZE(words), FIELD_DWORDACC);
    acpigen_write_opregion(&ports);
    acpigen_write_field("APMP", bytes, ARRAY_SIZE(bytes), FIELD_BYTEACC);
}

/* While (ASEQ != RSEQ && Local2--) raise the SMI, which may come late or find the handler busy. */
static void write_wait(void)
{
    acpigen_write_store_int_to_op(ATTEMPTS, LOCAL2_OP);
    acpigen_emit_byte(WHILE_OP);
    acpigen_write_len_f();
    acpigen_emit_byte(DECREMENT_OP);
    acpigen_emit_byte(LOCAL2_OP);
    acpigen_write_store_int_to_namestr(MAILSLOT_APM_COMMAND, "SMIC");
    acpigen_write_if();
    acpigen_emit_byte(LEQUAL_OP);
    acpigen_emit_namestring("ASEQ");
    acpigen_emit_namestring("RSEQ");
    acpigen_emit_byte(BREAK_OP);
    acpigen_write_if_end();
    acpigen_write_sleep(1);
    acpigen_pop_len();
}

static void write_entry(void *unused)
{
    acpigen_write_store_int_to_namestr(MAILSLOT_MAGIC, "MAGC");
    acpigen_write_store_int_to_namestr(MAILSLOT_VERSION, "VERS");
    acpigen_write_store_int_to_namestr(SLEEP_GUARD_OPERATION, "OPER");
    acpigen_write_store_int_to_namestr(0, "CONT");
    acpigen_write_store_int_to_namestr(GUARD_LOCK, "ACTN");
    acpigen_emit_byte(ADD_OP);
    acpigen_emit_namestring("RSEQ");
    acpigen_write_integer(SEQUENCE_STEP);
    acpigen_emit_namestring("ASEQ");
    write_wait();
    acpigen_write_store_int_to_namestr(ASLEEP, "MARK");
}

static void write_exit(void *unused)
{
    acpigen_write_store_int_to_namestr(0, "MARK");
}

static void write_device(const struct device *unused)
{
    void (*functions[])(void *) = {[ENTRY] = write_entry, [EXIT] = write_exit};
    struct dsm_uuid ids[] = {DSM_UUID(INTEL_UUID, functions, ARRAY_SIZE(functions), NULL),
                             DSM_UUID(MICROSOFT_UUID, functions, ARRAY_SIZE(functions), NULL)};

    acpigen_write_scope("\\_SB");
    acpigen_write_device("SLPG");
    acpigen_write_name_string("_HID", "PNP0D80");
    write_fields();
    acpigen_write_dsm_uuid_arr(ids, ARRAY_SIZE(ids));
    acpigen_write_device_end();
    acpigen_write_scope_end();
}

static void add_hook(void *unused)
{
    outb(0, MAILSLOT_APM_PORT + 1); /* a reset does not clear it */
    if (cbmem_find(MAILSLOT_CBMEM_ID))
        dev_root.ops->acpi_fill_ssdt = write_device;
}

BOOT_STATE_INIT_ENTRY(BS_WRITE_TABLES, BS_ON_ENTRY, add_hook, NULL);
