#include "base/unix_socket.h"

#include "base/fail.h"
#include "base/scope.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool unix_address(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address->sun_path)
        return fail("a socket's path may have at most %zu bytes: %s", sizeof address->sun_path - 1,
                    path);
    memcpy(address->sun_path, path, strlen(path));
    return true;
}

int unix_connect(const char *path, int type)
{
    struct sockaddr_un address;
    if (!unix_address(path, &address))
        return -1;
    SCOPED_FD fd = socket(AF_UNIX, type | UNIX_SOCKET_FLAGS, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address)) {
        fail_errno("cannot connect to %s", path);
        return -1;
    }
    return scope_take_fd(&fd);
}

static bool is_dead_socket(const struct sockaddr_un *address, int type)
{
    struct stat status;
    if (lstat(address->sun_path, &status) || !S_ISSOCK(status.st_mode))
        return false;
    SCOPED_FD fd = socket(AF_UNIX, type | UNIX_SOCKET_FLAGS, 0);
    return fd >= 0 && connect(fd, (const struct sockaddr *)address, sizeof *address) &&
           errno == ECONNREFUSED;
}

int unix_listen(const char *path, int type)
{
    struct sockaddr_un address;
    if (!unix_address(path, &address))
        return -1;
    if (is_dead_socket(&address, type))
        unlink(path);
    SCOPED_FD fd = socket(AF_UNIX, type | UNIX_SOCKET_FLAGS, 0);
    mode_t previous = umask(0117);
    bool bound = fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
    umask(previous);
    if (!bound || listen(fd, SOMAXCONN)) {
        fail_errno("cannot listen on %s", path);
        return -1;
    }
    return scope_take_fd(&fd);
}

/* A one-byte message with room for one descriptor. */
struct fd_message {
    struct msghdr message;
    struct iovec payload;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *fd_message_init(struct fd_message *packet)
{
    *packet = (struct fd_message){
        .message = {.msg_iov = &packet->payload,
                    .msg_iovlen = 1,
                    .msg_control = packet->control,
                    .msg_controllen = sizeof packet->control},
        .payload = {&packet->byte, 1},
    };
    return (struct cmsghdr *)packet->control;
}

int unix_connect_passed(int channel, int type)
{
    int ends[2];
    if (socketpair(AF_UNIX, type | UNIX_SOCKET_FLAGS, 0, ends)) {
        fail_errno("cannot make a pair of sockets");
        return -1;
    }
    SCOPED_FD ours = ends[0];
    SCOPED_FD theirs = ends[1];
    struct fd_message packet;
    struct cmsghdr *header = fd_message_init(&packet);
    header->cmsg_len = CMSG_LEN(sizeof theirs);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &theirs, sizeof theirs);
    if (sendmsg(channel, &packet.message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
        fail_errno("cannot pass a connection");
        return -1;
    }
    return scope_take_fd(&ours);
}

int unix_accept_passed(int channel)
{
    struct fd_message packet;
    const struct cmsghdr *header = fd_message_init(&packet);
    int fd = -1;
    if (recvmsg(channel, &packet.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) > 0 &&
        header->cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return fd;
}
