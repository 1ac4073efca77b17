#include "httpd/connection.h"

#include "base/clock.h"
#include "base/fail.h"
#include "httpd/limits.h"
#include "httpd/tls_state.h"

#include <openssl/err.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    QUEUE_RETRY_MS = 20,
    STEPS_PER_TURN = 64, /* so that a fast client cannot keep the worker to itself */
    BYTES_PER_TURN = 2 * SSL3_RT_MAX_PLAIN_LENGTH,
};

static void count(const struct connection *connection, enum counter counter)
{
    connection->owner->site.counters->of[counter]++;
}

static void destroy(struct connection *connection)
{
    struct connections *owner = connection->owner;
    if (!connection->protocol)
        count(connection, COUNT_HANDSHAKES_FAILED);
    else if (connection->session)
        connection->protocol->close(connection->session);
    event_del(&connection->socket_event);
    event_del(&connection->deadline);
    event_del(&connection->next_turn);
    socket_bio_close(&connection->socket);
    SSL_free(connection->ssl);
    TAILQ_REMOVE(&owner->all, connection, link);
    free(connection->output);
    free(connection);
    if (--owner->count == 0 && owner->draining)
        event_base_loopbreak(owner->base);
}

static void run(struct connection *connection)
{
    enum outcome outcome = CONTINUE;
    connection->socket.bytes_left = BYTES_PER_TURN;
    for (int i = 0; i < STEPS_PER_TURN && outcome == CONTINUE; i++)
        outcome = connection->step(connection);
    if (outcome == CONTINUE)
        outcome = AWAIT_NEXT_TURN;
    if (connection->awaiting == AWAIT_SIGNATURE)
        connection->owner->signing--;
    if (outcome == AWAIT_SIGNATURE) {
        connection->owner->signing++;
        connection->has_queued = true;
    }
    connection->awaiting = outcome;
    struct timeval delay = clock_interval(outcome == AWAIT_NEXT_TURN ? 0 : QUEUE_RETRY_MS);
    if (outcome == CLOSE)
        destroy(connection);
    else if (outcome == AWAIT_NEXT_TURN || outcome == AWAIT_SHORTER_QUEUE)
        evtimer_add(&connection->next_turn, &delay);
}

static void on_socket(evutil_socket_t fd, short what, void *argument)
{
    (void)fd;
    struct connection *connection = argument;
    if (what & EV_CLOSED)
        connection->socket.hung_up = true;
    if (what & EV_READ)
        connection->socket.drained = false;
    if ((connection->awaiting == AWAIT_READABLE && what & EV_READ) ||
        (connection->awaiting == AWAIT_WRITABLE && what & EV_WRITE))
        run(connection);
}

static void on_next_turn(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    run(argument);
}

static int on_signature(SSL *ssl, void *argument)
{
    (void)ssl;
    run(argument);
    return 1;
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct connection *connection = argument;
    /* A paused job must not be freed. The signer's own deadline will wake it. */
    if (connection->awaiting == AWAIT_SIGNATURE)
        tls_state_restart_timeout(connection);
    else
        destroy(connection);
}

static bool start_tls(struct connection *connection)
{
    SSL *ssl = connection->ssl = SSL_new(connection->owner->tls);
    BIO *bio = ssl ? socket_bio_new(&connection->socket) : NULL;
    if (!bio) {
        ERR_clear_error();
        return false;
    }
    SSL_set_bio(ssl, bio, bio);
    SSL_set_accept_state(ssl);
    SSL_set_mode(ssl, SSL_MODE_ASYNC);
    GUARD(SSL_set_async_callback(ssl, on_signature));
    return SSL_set_async_callback_arg(ssl, connection);
}

void connection_open(struct connections *connections, int fd)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        close(fd);
        return;
    }
    connection->owner = connections;
    connection->socket.fd = fd;
    connection->step = tls_state_handshake;
    connection->awaiting = AWAIT_READABLE;
    TAILQ_INSERT_TAIL(&connections->all, connection, link);
    connections->count++;
    count(connection, COUNT_CONNECTIONS);
    /* Edge-triggered, so that the socket is registered once for its whole life. */
    event_assign(&connection->socket_event, connections->base, fd,
                 EV_READ | EV_WRITE | EV_CLOSED | EV_ET | EV_PERSIST, on_socket, connection);
    evtimer_assign(&connection->deadline, connections->base, on_deadline, connection);
    evtimer_assign(&connection->next_turn, connections->base, on_next_turn, connection);
    tls_state_restart_timeout(connection);
    if (!start_tls(connection) || event_add(&connection->socket_event, NULL))
        destroy(connection);
}

bool connections_evict_one(struct connections *connections)
{
    struct connection *stalest = TAILQ_FIRST(&connections->all);
    while (stalest && stalest->awaiting == AWAIT_SIGNATURE)
        stalest = TAILQ_NEXT(stalest, link);
    if (!stalest || clock_ms() - stalest->advanced_at < EVICT_AFTER_MS)
        return false;
    destroy(stalest);
    return true;
}

void connections_drain(struct connections *connections)
{
    connections->draining = true;
    for (struct connection *each = TAILQ_FIRST(&connections->all); each;
         each = TAILQ_NEXT(each, link)) {
        if (!each->session)
            continue;
        each->protocol->drain(each->session);
        event_active(&each->socket_event, EV_READ, 0);
    }
    if (connections->count == 0)
        event_base_loopbreak(connections->base);
}

void connections_close_all(struct connections *connections)
{
    struct connection *next = TAILQ_FIRST(&connections->all);
    while (next) {
        struct connection *connection = next;
        next = TAILQ_NEXT(connection, link);
        destroy(connection);
    }
}
