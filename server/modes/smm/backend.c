/* The enclave in the SMI handler. */
#include "key/backend.h"

#include "base/confine.h"
#include "base/fail.h"
#include "base/scope.h"
#include "modes/smm/caller.h"
#include "modes/smm/coreboot_table.h"
#include "modes/smm/dev_mem.h"
#include "modes/smm/port.h"
#include "modes/smm/through_daemon.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define VENDOR_FILE "/sys/class/dmi/id/bios_vendor"
#define LOCK_FILE "/run/lock/smmlab-mailslot.lock"

static struct caller caller;

static bool runs_coreboot(void)
{
    char vendor[64] = "";
    SCOPED_FD fd = open(VENDOR_FILE, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, vendor, sizeof vendor - 1) < 0)
        return fail_errno("the firmware is not known to be coreboot: " VENDOR_FILE);
    vendor[strcspn(vendor, "\n")] = '\0';
    if (strcmp(vendor, "coreboot") != 0)
        return fail("the firmware is '%s', not coreboot", vendor);
    return true;
}

static bool no_enclave(void)
{
    return fail("no enclave is announced: %s. Mode smm needs the lab's firmware", fail_message());
}

static bool smm_open(const struct backend_options *options)
{
    if (!runs_coreboot())
        return no_enclave();
    SCOPED_FD memory = open("/dev/mem", O_RDWR | O_CLOEXEC);
    if (memory < 0)
        return fail_errno("cannot open /dev/mem");
    uint64_t address = 0;
    if (!coreboot_table_find_mailslot(&(struct physical_memory){dev_mem_read, &memory}, &address))
        return no_enclave();

    SCOPED_FD lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct stat status;
    if (lock < 0 || fstat(lock, &status))
        return fail_errno("cannot open " LOCK_FILE);
    /* Anyone can create files in that folder, and whoever owns this one can stall every caller. */
    if (status.st_uid != geteuid())
        return fail(LOCK_FILE " belongs to another user; remove it");
    GUARD(port_open());
    struct mailslot *slot = dev_mem_map(memory, address, MAILSLOT_SIZE, PROT_READ | PROT_WRITE);
    if (!slot)
        return false;
    caller =
        (struct caller){.slot = slot, .lock = scope_take_fd(&lock), .raise_smi = port_raise_smi};
    caller.keeps_lock = options->alone;
    CONFINE_ALLOW(SYSTEM_CALL(fcntl, ARGUMENT_IS(0, caller.lock), ARGUMENT_IS(1, F_SETLK)));
    return true;
}

static enum backend_progress smm_complete(const struct mailslot_request *request,
                                          struct mailslot_response *response)
{
    if (!port_claim())
        return BACKEND_FAILED;
    return caller_advance(&caller, request, response);
}

static int64_t smm_call_ns(void)
{
    return caller.smi_ns;
}

static void smm_reset(void)
{
    caller_release(&caller);
}

static void smm_close(void)
{
    munmap(caller.slot, MAILSLOT_SIZE);
    close(caller.lock);
}

static const struct backend smm = {
    .name = "smm",
    .uses_enclave = true,
    .has_one_key = true,
    .for_other_users = &smm_through_daemon,
    .open = smm_open,
    .complete = smm_complete,
    .call_ns = smm_call_ns,
    .reset = smm_reset,
    .close = smm_close,
};
BACKEND_REGISTER(smm);
