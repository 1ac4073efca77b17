#include "httpd/socket_bio.h"

#include "base/fail.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    HELD_SIZE = 4 * SSL3_RT_MAX_PACKET_SIZE
};

static ssize_t send_now(const struct socket_bio *state, const char *bytes, size_t size, bool more)
{
    return send(state->fd, bytes, size, MSG_NOSIGNAL | (more ? MSG_MORE : 0));
}

static bool send_held(struct socket_bio *state, bool more)
{
    while (state->held_start < state->held_end) {
        ssize_t sent = send_now(state, state->held + state->held_start,
                                state->held_end - state->held_start, more);
        if (sent < 0)
            return false;
        state->held_start += (size_t)sent;
    }
    state->held_start = state->held_end = 0;
    return true;
}

bool socket_bio_flush(struct socket_bio *state)
{
    GUARD(send_held(state, state->more));
    free(state->held);
    state->held = NULL;
    return true;
}

void socket_bio_close(struct socket_bio *state)
{
    (void)send_held(state, false);
    free(state->held);
    close(state->fd);
}

static ssize_t send_or_hold(struct socket_bio *state, const char *bytes, size_t size)
{
    if (!state->held && state->more)
        state->held = malloc(HELD_SIZE);
    if (!state->held)
        return send_now(state, bytes, size, state->more);
    if (size > HELD_SIZE - state->held_end && !send_held(state, true))
        return -1;
    /* A BIO may take part of a write, and is then offered the rest. */
    size = MIN(size, HELD_SIZE - state->held_end);
    memcpy(state->held + state->held_end, bytes, size);
    state->held_end += size;
    return (ssize_t)size;
}

static int socket_bio_write(BIO *bio, const char *bytes, int size)
{
    ssize_t sent = send_or_hold(BIO_get_data(bio), bytes, (size_t)size);
    BIO_clear_retry_flags(bio);
    if (sent < 0 && errno == EAGAIN)
        BIO_set_retry_write(bio);
    return (int)sent;
}

static int socket_bio_read(BIO *bio, char *bytes, int room)
{
    struct socket_bio *state = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if ((state->drained && !state->hung_up) || state->bytes_left == 0) {
        BIO_set_retry_read(bio);
        return -1;
    }
    ssize_t got = recv(state->fd, bytes, (size_t)room, 0);
    /* A short read emptied the socket, and a second call would only say so. */
    state->drained = got < room;
    if (!state->drained)
        state->bytes_left -= MIN((size_t)got, state->bytes_left);
    if (got < 0 && errno == EAGAIN)
        BIO_set_retry_read(bio);
    return (int)got;
}

static long socket_bio_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

BIO *socket_bio_new(struct socket_bio *state)
{
    static BIO_METHOD *method;
    if (!method) {
        method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "socket_bio");
        if (!method)
            return NULL;
        BIO_meth_set_write(method, socket_bio_write);
        BIO_meth_set_read(method, socket_bio_read);
        BIO_meth_set_ctrl(method, socket_bio_control);
    }
    BIO *bio = BIO_new(method);
    if (bio) {
        BIO_set_data(bio, state);
        BIO_set_init(bio, 1);
    }
    return bio;
}
