#include "key/daemon_connection.h"

#include "base/confine.h"
#include "base/fail.h"
#include "base/scope.h"
#include "base/unix_socket.h"
#include "key/private_daemon.h"

#include <errno.h>

void daemon_connection_aim(struct daemon_connection *connection, const char *path)
{
    const int type = SOCK_SEQPACKET | UNIX_SOCKET_FLAGS;
    connection->path = path;
    if (path)
        CONFINE_ALLOW(SYSTEM_CALL(socket, ARGUMENT_IS(0, AF_UNIX), ARGUMENT_IS(1, type)),
                      SYSTEM_CALL(connect));
}

void daemon_connection_close(struct daemon_connection *connection)
{
    scope_close(&connection->fd);
    connection->fd = -1;
}

static bool send_request(int fd, const struct mailslot_request *request)
{
    return send(fd, request, sizeof *request, MSG_NOSIGNAL) == sizeof *request;
}

bool daemon_connection_submit(struct daemon_connection *connection,
                              const struct mailslot_request *request, int *ready)
{
    /* The daemon may have restarted since the last request, which need not cost a handshake. */
    if (connection->fd < 0 || !send_request(connection->fd, request)) {
        daemon_connection_close(connection);
        connection->fd = connection->path ? unix_connect(connection->path, SOCK_SEQPACKET)
                                          : private_daemon_connect();
        if (connection->fd < 0)
            return fail("no key daemon: %s", fail_message());
        if (!send_request(connection->fd, request))
            return fail_errno("cannot write to the key daemon");
    }
    *ready = connection->fd;
    return true;
}

enum backend_progress daemon_connection_complete(const struct daemon_connection *connection,
                                                 const struct mailslot_request *request,
                                                 struct mailslot_response *response)
{
    ssize_t size = recv(connection->fd, response, sizeof *response, MSG_TRUNC);
    if (size < 0 && errno == EAGAIN)
        return BACKEND_PENDING;
    if (size <= 0)
        fail("the key daemon hung up");
    else if (size != sizeof *response)
        fail("the key daemon sent %zd bytes instead of %zu", size, sizeof *response);
    else if (response->sequence != request->sequence)
        fail("the key daemon answered another request");
    else
        return BACKEND_DONE;
    return BACKEND_FAILED;
}
