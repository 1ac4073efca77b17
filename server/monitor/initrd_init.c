/* A VM's first process. It enrols the kernel before anything from root's disk has run. */
#include "base/fail.h"
#include "monitor/calls.h"

#include <err.h>
#include <sys/io.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const mounts[][2] = {{"proc", "/proc"}, {"sysfs", "/sys"}, {"devtmpfs", "/dev"}};

int main(int count, char **arguments)
{
    static struct signer signer;
    (void)count;
    if (getpid() != 1)
        errx(EXIT_CANNOT_START, "only the kernel may start this");
    mkdir("/run", 0755);
    mkdir("/run/lock", 0755);
    for (size_t i = 0; i < 3; i++) {
        mkdir(mounts[i][1], 0755);
        mount(mounts[i][0], mounts[i][1], mounts[i][0], 0, NULL);
    }
    if (monitor_open(&signer) && monitor_enrol(&signer, MONITOR_MAX_SLICE))
        warnx("the kernel is enrolled");
    else
        warnx("the kernel is not enrolled: %s", fail_message());
    signer_close(&signer);
    for (size_t i = 0; i < 3; i++)
        umount2(mounts[i][1], MNT_DETACH);
    ioperm(MAILSLOT_APM_PORT, 1, 0); /* or every process would inherit it */
    arguments[0] = "/init";
    execv(arguments[0], arguments);
    err(EXIT_CANNOT_START, "cannot start %s", arguments[0]);
}
