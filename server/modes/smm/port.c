#include "modes/smm/port.h"

#include "base/fail.h"

#include <enclave/mailslot.h>
#include <sys/io.h>
#include <sys/stat.h>

static bool every_thread_has_it;
static _Thread_local bool this_thread_has_it;

static bool is_only_thread(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3; /* with . and .. */
}

bool port_open(void)
{
    if (ioperm(MAILSLOT_APM_PORT, 1, 1))
        return fail_errno("cannot use port %#x", MAILSLOT_APM_PORT);
    this_thread_has_it = true;
    every_thread_has_it = is_only_thread();
    return true;
}

bool port_claim(void)
{
    if (every_thread_has_it || this_thread_has_it)
        return true;
    if (ioperm(MAILSLOT_APM_PORT, 1, 1))
        return fail_errno("a program that gives up root must open the key before it starts "
                          "threads, or else afterwards, as a member of server_sign_group");
    this_thread_has_it = true;
    return true;
}

void port_raise_smi(void)
{
    outb(MAILSLOT_APM_COMMAND, MAILSLOT_APM_PORT);
}
