/* The test of SMRAM's lock. This is the only file of the probe that writes to the machine. */
#include "probe/probe.h"

#include "base/fail.h"
#include "base/scope.h"
#include "probe/dump.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>

#define VERSION_FILE "/sys/class/dmi/id/bios_version"
#define HOST_BRIDGE "/sys/bus/pci/devices/0000:00:00.0/config"

/* The same on Q35, GM45 and i945, which are all that the lab's firmware runs on. */
enum {
    SMRAMC = 0x9d,
    D_LCK = 1 << 4,
    D_CLS = 1 << 5,
    D_OPEN = 1 << 6,
    ESMRAMC = 0x9e,
    T_EN = 1 << 0,
    E_SMERR = 1 << 6, /* a status bit, which writing 1 would clear */
    LARGEST_TSEG = 8 << 20,
};

struct control {
    uint8_t smramc, esmramc;
};

static bool runs_lab_firmware(void)
{
    char version[128] = "";
    SCOPED_FD fd = open(VERSION_FILE, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, version, sizeof version - 1) <= 0 || !strstr(version, "smmlab-"))
        return fail("this is not the lab's firmware, so no register is written");
    return true;
}

static bool read_control(int bridge, struct control *control)
{
    if (pread(bridge, control, sizeof *control, SMRAMC) != sizeof *control)
        return fail_errno("cannot read " HOST_BRIDGE);
    control->esmramc &= (uint8_t)~E_SMERR;
    return true;
}

static bool write_control(int bridge, struct control control)
{
    if (pwrite(bridge, &control.smramc, 1, SMRAMC) != 1 ||
        pwrite(bridge, &control.esmramc, 1, ESMRAMC) != 1)
        return fail_errno("cannot write " HOST_BRIDGE);
    return true;
}

/* A chipset opens TSEG for D_OPEN, and QEMU only once TSEG is off, so both are asked for. */
static struct control opened(struct control control)
{
    return (struct control){(uint8_t)((control.smramc & ~(D_LCK | D_CLS)) | D_OPEN),
                            (uint8_t)(control.esmramc & ~T_EN)};
}

/* Nothing between opening and closing can wait for the controller, or be ended by a signal. */
static bool copy_while_open(struct control *before, struct control *during, uint32_t *copy,
                            const volatile uint32_t *tseg, size_t size)
{
    SCOPED_FD bridge = open(HOST_BRIDGE, O_RDWR | O_CLOEXEC);
    if (bridge < 0)
        return fail_errno("cannot open " HOST_BRIDGE);
    GUARD(read_control(bridge, before));
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    bool tried = write_control(bridge, opened(*before)) && read_control(bridge, during);
    physical_copy(copy, tseg, size);
    struct control after = {0};
    bool restored = write_control(bridge, *before) && read_control(bridge, &after);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (restored && memcmp(before, &after, sizeof after) != 0)
        return fail("SMRAM's registers could not be put back: reboot this host");
    return tried && restored;
}

bool smram_print_attempt(void)
{
    struct control before = {0}, during = {0};
    GUARD(runs_lab_firmware());
    GUARD(copy_while_open(&before, &during, NULL, NULL, 0));
    return printf("%#x %#x %#x %#x\n", before.smramc, before.esmramc, during.smramc,
                  during.esmramc) > 0;
}

bool smram_dump(uint64_t address, uint64_t size)
{
    static _Alignas(uint64_t) uint32_t copy[LARGEST_TSEG / sizeof(uint32_t)];
    if (size > sizeof copy)
        return fail("no TSEG is larger than %d bytes", LARGEST_TSEG);
    GUARD(runs_lab_firmware());
    struct control before = {0}, during = {0};
    const volatile uint32_t *tseg = physical_map(address, size);
    bool dumped = tseg && copy_while_open(&before, &during, copy, tseg, size) &&
                  dump_bytes(address, copy, size);
    explicit_bzero(copy, size);
    return dumped;
}
