/* The backend of a mode whose key is with a daemon. Each packet is one whole mailslot request or
 * response. --key is the daemon's socket; without one, `program` is started as a private daemon.
 * Each file that includes this gets a connection of its own. */
#ifndef KEY_DAEMON_CLIENT_H
#define KEY_DAEMON_CLIENT_H

#include "key/daemon_connection.h"
#include "key/private_daemon.h"

static struct daemon_connection daemon_client = {.fd = -1};

static inline bool daemon_client_open(const char *program, const char *command,
                                      const struct backend_options *options)
{
    daemon_connection_aim(&daemon_client, options->key);
    return options->key || private_daemon_start(program, command, options->user);
}

static inline bool daemon_client_submit(const struct mailslot_request *request, int *ready)
{
    return daemon_connection_submit(&daemon_client, request, ready);
}

static inline enum backend_progress daemon_client_complete(const struct mailslot_request *request,
                                                           struct mailslot_response *response)
{
    return daemon_connection_complete(&daemon_client, request, response);
}

static inline void daemon_client_reset(void)
{
    daemon_connection_close(&daemon_client);
}

/* The members of a struct backend that these modes share. */
#define DAEMON_CLIENT                                                                              \
    .submit = daemon_client_submit, .complete = daemon_client_complete,                            \
    .reset = daemon_client_reset, .close = private_daemon_release

#endif
