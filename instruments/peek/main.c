/* smmlab-peek SOCKET: prints a server's counters, as `smmlab-ctl counters` does. The runner reads
 * them twice a sample, and under emulation loading OpenSSL would take most of that time. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    DEADLINE_SECONDS = 5
};

int main(int count, char **arguments)
{
    const struct timeval deadline = {.tv_sec = DEADLINE_SECONDS};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char text[4096];
    ssize_t got = 0;

    if (count != 2 || strlen(arguments[1]) >= sizeof address.sun_path)
        errx(2, "usage: smmlab-peek SOCKET, with a path of under 108 bytes");
    memcpy(address.sun_path, arguments[1], strlen(arguments[1]));
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &deadline, sizeof deadline) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &deadline, sizeof deadline) != 0 ||
        connect(fd, (const struct sockaddr *)&address, sizeof address) != 0)
        err(1, "cannot connect to %s", arguments[1]);
    while ((got = read(fd, text, sizeof text)) > 0) {
        if (write(STDOUT_FILENO, text, (size_t)got) != got)
            err(1, "cannot print");
    }
    if (got < 0)
        err(1, "%s did not answer within %d s", arguments[1], DEADLINE_SECONDS);
    return 0;
}
