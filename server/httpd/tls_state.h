/* The steps of one connection, from its handshake to its close. connection.c decides when. */
#ifndef HTTPD_TLS_STATE_H
#define HTTPD_TLS_STATE_H

#include "httpd/connection.h"
#include "httpd/protocol.h"
#include "httpd/socket_bio.h"

#include <event2/event_struct.h>

enum {
    INPUT_SIZE = 2048
};

enum outcome {
    CONTINUE,
    AWAIT_NEXT_TURN,
    AWAIT_READABLE,
    AWAIT_WRITABLE,
    AWAIT_SIGNATURE,
    AWAIT_SHORTER_QUEUE,
    CLOSE,
};

struct connection {
    TAILQ_ENTRY(connection) link;
    struct connections *owner;
    struct socket_bio socket;
    SSL *ssl;
    enum outcome (*step)(struct connection *connection);
    enum outcome awaiting;
    bool has_queued; /* for its signature */
    int64_t advanced_at;
    struct event socket_event;
    struct event deadline;
    struct event next_turn;

    const struct protocol *protocol; /* NULL until the handshake is done */
    void *session;
    char *output; /* held only while a response is under way */
    bool output_advances;
    size_t output_start, output_end;
    size_t input_start, input_end;
    char input[INPUT_SIZE];
};

/* The first step. Each sets the next. */
enum outcome tls_state_handshake(struct connection *connection);

/* Starts the connection's time afresh. */
void tls_state_restart_timeout(struct connection *connection);

#endif
