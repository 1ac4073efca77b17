#include "base/confine.h"

#include "base/fail.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_CALLS = 128
};

static struct system_call allowed[MAX_CALLS];
static size_t allowed_count;
static bool overflowed;

void confine_allow(const struct system_call *calls, size_t count)
{
    if (count > MAX_CALLS - allowed_count) {
        overflowed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        allowed[allowed_count++] = calls[i];
}

/* A sanitizer's reports read /proc, and its search for leaks traces the process as it exits. */
static void allow_sanitizers(void)
{
#ifdef __SANITIZE_ADDRESS__
    CONFINE_ALLOW(SYSTEM_CALL(clone), SYSTEM_CALL(exit), SYSTEM_CALL(getdents),
                  SYSTEM_CALL(getdents64), SYSTEM_CALL(getppid), SYSTEM_CALL(ioctl),
                  SYSTEM_CALL(mprotect), SYSTEM_CALL(open), SYSTEM_CALL(pipe), SYSTEM_CALL(pipe2),
                  SYSTEM_CALL(prctl), SYSTEM_CALL(prlimit64), SYSTEM_CALL(ptrace),
                  SYSTEM_CALL(readlink), SYSTEM_CALL(rt_sigaction), SYSTEM_CALL(sched_yield),
                  SYSTEM_CALL(wait4), SYSTEM_CALL(write));
    confine_allow_reading_files();
#endif
}

void confine_allow_libraries(void)
{
    CONFINE_ALLOW(SYSTEM_CALL(brk), SYSTEM_CALL(mmap, ARGUMENT_LACKS(2, PROT_EXEC)),
                  SYSTEM_CALL(mremap), SYSTEM_CALL(munmap), SYSTEM_CALL(madvise));
    CONFINE_ALLOW(SYSTEM_CALL(futex), SYSTEM_CALL(getpid), SYSTEM_CALL(getrandom));
    /* These reach the kernel only where the TSC is not its clock, as on a Core 2. */
    CONFINE_ALLOW(SYSTEM_CALL(clock_gettime), SYSTEM_CALL(gettimeofday), SYSTEM_CALL(time));
    /* For a long qsort(), and for OpenSSL's paused jobs. */
    CONFINE_ALLOW(SYSTEM_CALL(sysinfo), SYSTEM_CALL(rt_sigprocmask));
    /* For abort() and its message, so that a crash is not reported as a forbidden call. */
    CONFINE_ALLOW(SYSTEM_CALL(writev, ARGUMENT_IS(0, STDERR_FILENO)), SYSTEM_CALL(gettid),
                  SYSTEM_CALL(tgkill, ARGUMENT_IS(0, getpid()), ARGUMENT_IS(2, SIGABRT)));
    allow_sanitizers();
}

void confine_allow_reading_files(void)
{
    CONFINE_ALLOW(SYSTEM_CALL(openat, ARGUMENT_LACKS(2, O_ACCMODE | O_CREAT | O_TRUNC)),
                  SYSTEM_CALL(read), SYSTEM_CALL(pread64), SYSTEM_CALL(lseek));
    /* The C library's fstat() is the first in Debian 12, and the second in Debian 13. */
    CONFINE_ALLOW(SYSTEM_CALL(newfstatat), SYSTEM_CALL(fstat));
}

static void allow_what_all_need(void)
{
    /* A poll that SIGSTOP interrupted goes on through restart_syscall. */
    CONFINE_ALLOW(SYSTEM_CALL(poll), SYSTEM_CALL(restart_syscall));
    /* With no address, it can send only to a peer. */
    CONFINE_ALLOW(SYSTEM_CALL(recvfrom), SYSTEM_CALL(sendto, ARGUMENT_IS(4, 0)));
    CONFINE_ALLOW(SYSTEM_CALL(close), SYSTEM_CALL(write, ARGUMENT_IS(0, STDERR_FILENO)),
                  SYSTEM_CALL(exit_group));
#ifdef __SANITIZE_ADDRESS__
    CONFINE_ALLOW(SYSTEM_CALL(sigaltstack), SYSTEM_CALL(mmap));
#endif
}

static int add_rule(scmp_filter_ctx filter, const struct system_call *call)
{
    unsigned conditions = 0;
    while (conditions < COUNT_OF(call->only_if) && call->only_if[conditions].op)
        conditions++;
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call->number, conditions, call->only_if);
}

bool confine_system_calls(void)
{
    allow_what_all_need();
    if (overflowed)
        return fail("the seccomp filter takes at most %d rules", MAX_CALLS);
    /* Never released: giving memory back may take a call that is by then forbidden. */
    static scmp_filter_ctx filter;
    filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    if (!filter)
        return fail("cannot make a seccomp filter");
    int error = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    for (size_t i = 0; !error && i < allowed_count; i++)
        error = add_rule(filter, &allowed[i]);
    if (!error)
        error = seccomp_load(filter);
    errno = -error;
    if (error)
        return fail_errno("cannot install the seccomp filter");
    return true;
}
