/* Linked into a program that signs. It prepares the signer, and interrupts it all the time, as a
 * program that loads the provider might. It fails unless some signals came during 32-bit code. */
#define _GNU_SOURCE
#include "signer/prepare.h"
#include "signer/segment.h"

#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t came_in_32_bit_code;

static void on_alarm(int number, siginfo_t *info, void *context)
{
    uint16_t segment = ((ucontext_t *)context)->uc_mcontext.gregs[REG_CSGSFS];
    if (segment == SEGMENT_USER32_CS)
        came_in_32_bit_code = true;
}

__attribute__((constructor)) static void begin(void)
{
    struct sigaction action = {.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (!signer_code_prepare())
        _exit(fail_report(EXIT_CANNOT_START));
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
}

__attribute__((destructor)) static void end(void)
{
    if (!came_in_32_bit_code)
        _exit(EXIT_PROBLEM);
}
