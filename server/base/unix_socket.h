/* Unix sockets. None of them blocks. */
#ifndef BASE_UNIX_SOCKET_H
#define BASE_UNIX_SOCKET_H

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    UNIX_SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC
};

bool unix_address(const char *path, struct sockaddr_un *address);
int unix_connect(const char *path, int type);

/* Listens with mode 0660. It replaces a dead socket, but not a live one or any other file. */
int unix_listen(const char *path, int type);

/* Connecting without a path: one end of a new pair goes through `channel` to unix_accept_passed.
 */
int unix_connect_passed(int channel, int type);
int unix_accept_passed(int channel);

#endif
