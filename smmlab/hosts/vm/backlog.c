/* Preloaded into QEMU. libslirp listens with a backlog of 1, so a third client at once would
 * lose its SYN and wait a second. */

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int listen(int descriptor, int backlog)
{
    return (int)syscall(SYS_listen, descriptor, backlog < BACKLOG ? BACKLOG : backlog);
}
