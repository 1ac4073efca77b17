#include "key/daemon_client.h"

#include "base/confine.h"
#include "base/fail.h"
#include "base/scope.h"
#include "base/unix_socket.h"

#include <errno.h>

static const char *socket_path; /* NULL for a private daemon */
static int connection = -1;

bool daemon_client_open(const char *program, const char *command,
                        const struct backend_options *options)
{
    const int type = SOCK_SEQPACKET | UNIX_SOCKET_FLAGS;
    socket_path = options->key;
    if (!socket_path)
        return private_daemon_start(program, command, options->user);
    CONFINE_ALLOW(SYSTEM_CALL(socket, ARGUMENT_IS(0, AF_UNIX), ARGUMENT_IS(1, type)),
                  SYSTEM_CALL(connect));
    return true;
}

/* Closing the connection also discards a late answer. */
void daemon_client_reset(void)
{
    scope_close(&connection);
    connection = -1;
}

static bool send_request(const struct mailslot_request *request)
{
    return send(connection, request, sizeof *request, MSG_NOSIGNAL) == sizeof *request;
}

bool daemon_client_submit(const struct mailslot_request *request, int *ready)
{
    /* The daemon may have restarted since the last request, which need not cost a handshake. */
    if (connection < 0 || !send_request(request)) {
        daemon_client_reset();
        connection =
            socket_path ? unix_connect(socket_path, SOCK_SEQPACKET) : private_daemon_connect();
        if (connection < 0)
            return fail("no key daemon: %s", fail_message());
        if (!send_request(request))
            return fail_errno("cannot write to the key daemon");
    }
    *ready = connection;
    return true;
}

enum backend_progress daemon_client_complete(const struct mailslot_request *request,
                                             struct mailslot_response *response)
{
    ssize_t size = recv(connection, response, sizeof *response, MSG_TRUNC);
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
