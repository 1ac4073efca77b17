#include "httpd/tls_state.h"

#include "base/clock.h"
#include "httpd/limits.h"
#include "httpd/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <stdlib.h>

void tls_state_restart_timeout(struct connection *connection)
{
    struct connections *owner = connection->owner;
    evtimer_add(&connection->deadline, &owner->timeout);
    connection->advanced_at = clock_ms();
    TAILQ_REMOVE(&owner->all, connection, link);
    TAILQ_INSERT_TAIL(&owner->all, connection, link);
}

static enum outcome outcome_of(const struct connection *connection, int result)
{
    switch (SSL_get_error(connection->ssl, result)) {
    case SSL_ERROR_WANT_READ:
        return connection->socket.bytes_left ? AWAIT_READABLE : AWAIT_NEXT_TURN;
    case SSL_ERROR_WANT_WRITE:
        return AWAIT_WRITABLE;
    case SSL_ERROR_WANT_ASYNC:
        return AWAIT_SIGNATURE;
    default:
        /* Left in the queue, this error would be blamed on the next connection. */
        ERR_clear_error();
        return CLOSE;
    }
}

/* Closing with input unread resets the connection, which can destroy the response. */
static enum outcome discard_input(struct connection *connection)
{
    ssize_t got = recv(connection->socket.fd, connection->input, sizeof connection->input, 0);
    if (got > 0)
        return CONTINUE;
    return got < 0 && errno == EAGAIN ? AWAIT_READABLE : CLOSE;
}

static enum outcome flush(struct connection *connection)
{
    if (socket_bio_flush(&connection->socket))
        return CONTINUE;
    return errno == EAGAIN ? AWAIT_WRITABLE : CLOSE;
}

static enum outcome shut_down_socket(struct connection *connection)
{
    enum outcome flushed = flush(connection);
    if (flushed != CONTINUE)
        return flushed;
    bool input_left = connection->protocol->state(connection->session) == PROTOCOL_CUT_SHORT ||
                      connection->input_start < connection->input_end ||
                      SSL_has_pending(connection->ssl);
    /* This sends what the kernel held back, which close() would drop if more input had just
     * arrived. */
    shutdown(connection->socket.fd, SHUT_WR);
    if (!input_left)
        return CLOSE;
    struct timeval timeout = clock_interval(LINGER_MS);
    evtimer_add(&connection->deadline, &timeout);
    connection->step = discard_input;
    return CONTINUE;
}

static enum outcome send_close_notify(struct connection *connection)
{
    connection->socket.more = true;
    int result = SSL_shutdown(connection->ssl);
    if (result < 0)
        return outcome_of(connection, result);
    connection->step = shut_down_socket;
    return CONTINUE;
}

static enum outcome send_record(struct connection *connection, enum protocol_state state)
{
    size_t left = connection->output_end - connection->output_start;
    size_t size = left < SSL3_RT_MAX_PLAIN_LENGTH ? left : SSL3_RT_MAX_PLAIN_LENGTH;
    connection->socket.more =
        size < left || (state != PROTOCOL_IDLE && state != PROTOCOL_RECEIVING);
    int sent = SSL_write(connection->ssl, connection->output + connection->output_start, (int)size);
    if (sent <= 0)
        return outcome_of(connection, sent);
    connection->output_start += (size_t)sent;
    /* Only a response earns more time: a request that trickles in does not, nor does a ping. */
    if (connection->output_advances)
        tls_state_restart_timeout(connection);
    return CONTINUE;
}

static enum outcome fill_output(struct connection *connection)
{
    if (!connection->output)
        connection->output = malloc(PROTOCOL_OUTPUT_SIZE);
    if (!connection->output)
        return CLOSE;
    ssize_t size = connection->protocol->produce(connection->session, connection->output,
                                                 &connection->output_advances);
    if (size < 0)
        return CLOSE;
    connection->output_start = 0;
    connection->output_end = (size_t)size;
    return CONTINUE;
}

static enum outcome take_input(struct connection *connection)
{
    if (connection->input_start == connection->input_end) {
        int got = SSL_read(connection->ssl, connection->input, sizeof connection->input);
        if (got <= 0)
            return outcome_of(connection, got);
        connection->input_start = 0;
        connection->input_end = (size_t)got;
    }
    connection->input_start += connection->protocol->receive(
        connection->session, connection->input + connection->input_start,
        connection->input_end - connection->input_start);
    return CONTINUE;
}

/* Takes what has arrived, but waits for nothing. */
static enum outcome read_and_fill_output(struct connection *connection)
{
    if (connection->protocol->reads_while_sending && take_input(connection) == CLOSE)
        return CLOSE;
    if (connection->protocol->state(connection->session) != PROTOCOL_SENDING)
        return CONTINUE;
    return fill_output(connection);
}

static enum outcome exchange_data(struct connection *connection)
{
    enum protocol_state state = connection->protocol->state(connection->session);
    if (connection->output_start < connection->output_end)
        return send_record(connection, state);
    if (state == PROTOCOL_SENDING)
        return read_and_fill_output(connection);
    free(connection->output);
    connection->output = NULL;
    if (state == PROTOCOL_IDLE || state == PROTOCOL_RECEIVING) {
        connection->socket.more = false;
        enum outcome flushed = flush(connection);
        return flushed == CONTINUE ? take_input(connection) : flushed;
    }
    connection->step = send_close_notify;
    return CONTINUE;
}

enum outcome tls_state_handshake(struct connection *connection)
{
    /* Any step may be the one that signs, as a hello can come in pieces, or twice. */
    if (!connection->has_queued && connection->owner->signing >= MAX_SIGNING)
        return AWAIT_SHORTER_QUEUE;
    int result = SSL_do_handshake(connection->ssl);
    if (result != 1)
        return outcome_of(connection, result);
    /* Nothing signs from here on, and jobs cost a switch of stacks. */
    SSL_clear_mode(connection->ssl, SSL_MODE_ASYNC);
    bool resumed = SSL_session_reused(connection->ssl);
    connection->owner->site.counters
        ->of[resumed ? COUNT_HANDSHAKES_RESUMED : COUNT_HANDSHAKES_FULL]++;
    connection->protocol = tls_protocol(connection->ssl);
    connection->session = connection->protocol->open(&connection->owner->site);
    if (!connection->session)
        return CLOSE;
    if (connection->owner->draining)
        connection->protocol->drain(connection->session);
    tls_state_restart_timeout(connection);
    connection->step = exchange_data;
    return CONTINUE;
}
