/* Under the key daemon's filter, each way of getting a key out must kill the process. */
#include "base/text.h"
#include "keyd/daemon.h"
#include "tests/check.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LISTENER = 900,
    OTHER = 901, /* neither is open, so a call that is let through does nothing */
};

struct call {
    long number;
    long arguments[5];
};

static int status_after(struct call call)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        const long *given = call.arguments;
        if (setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) || !daemon_confine(LISTENER))
            _exit(EXIT_FAILURE);
        syscall(call.number, given[0], given[1], given[2], given[3], given[4], 0L);
        _exit(EXIT_SUCCESS);
    }
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

int main(void)
{
    static const struct call allowed[] = {
        {SYS_accept4, {LISTENER}}, {SYS_recvmsg, {LISTENER}},    {SYS_sendto, {OTHER}},
        {SYS_close, {OTHER}},      {SYS_write, {STDERR_FILENO}},
    };
    static const struct call forbidden[] = {
        {SYS_open, {0}},
        {SYS_openat, {OTHER}},
        {SYS_unlink, {0}},
        {SYS_socket, {-1}},
        {SYS_connect, {OTHER}},
        {SYS_execve, {0}},
        {SYS_clone3, {0}},
        {SYS_mprotect, {0}},
        {SYS_munlockall, {0}},
        {SYS_prctl, {-1}},
        {SYS_accept4, {OTHER}},
        {SYS_recvmsg, {OTHER}},
        {SYS_write, {OTHER}},
        {SYS_sendto, {OTHER, 0, 0, 0, 1}},
        {SYS_close | __X32_SYSCALL_BIT, {OTHER}},
    };
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        CHECK(status_after(allowed[i]) == 0);
    for (size_t i = 0; i < COUNT_OF(forbidden); i++) {
        int status = status_after(forbidden[i]);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS);
    }
    return 0;
}
