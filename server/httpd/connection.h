/* The TLS transport: takes a socket through its handshake and carries a protocol's bytes. */
#ifndef HTTPD_CONNECTION_H
#define HTTPD_CONNECTION_H

#include "httpd/site.h"

#include <event2/event.h>
#include <openssl/ssl.h>
#include <sys/queue.h>

/* One worker's connections, and what they share. */
struct connections {
    struct event_base *base;
    SSL_CTX *tls;
    struct site site;
    struct timeval timeout;
    TAILQ_HEAD(, connection) all; /* the longest without progress first */
    unsigned count;
    unsigned signing; /* how many wait for a signature */
    bool draining;    /* the event loop then ends with the last connection */
};

/* Takes the socket, even if it fails. */
void connection_open(struct connections *connections, int fd);

/* Makes room by closing the one that has gone longest without progress, if that is long enough. */
bool connections_evict_one(struct connections *connections);

/* Closes those that are idle, and has the others close after their response. */
void connections_drain(struct connections *connections);

/* None may be waiting for a signature. */
void connections_close_all(struct connections *connections);

#endif
