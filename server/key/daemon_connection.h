/* One connection to a key daemon, which is made whenever a request needs it. */
#ifndef KEY_DAEMON_CONNECTION_H
#define KEY_DAEMON_CONNECTION_H

#include "key/backend.h"

struct daemon_connection {
    const char *path; /* NULL for the private daemon */
    int fd;
};

void daemon_connection_aim(struct daemon_connection *connection, const char *path);
bool daemon_connection_submit(struct daemon_connection *connection,
                              const struct mailslot_request *request, int *ready);
enum backend_progress daemon_connection_complete(const struct daemon_connection *connection,
                                                 const struct mailslot_request *request,
                                                 struct mailslot_response *response);

/* This also discards a late answer. */
void daemon_connection_close(struct daemon_connection *connection);

#endif
