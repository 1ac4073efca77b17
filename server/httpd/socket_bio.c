#include "httpd/socket_bio.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    HELD_SIZE = 4 * SSL3_RT_MAX_PACKET_SIZE
};

static ssize_t send_now(const struct wire *wire, const char *bytes, size_t size, bool more)
{
    return send(wire->fd, bytes, size, MSG_NOSIGNAL | (more ? MSG_MORE : 0));
}

static bool send_held(struct wire *wire, bool more)
{
    while (wire->held_start < wire->held_end) {
        ssize_t sent =
            send_now(wire, wire->held + wire->held_start, wire->held_end - wire->held_start, more);
        if (sent < 0)
            return false;
        wire->held_start += (size_t)sent;
    }
    wire->held_start = wire->held_end = 0;
    return true;
}

bool wire_flush(struct wire *wire)
{
    if (!send_held(wire, wire->more))
        return false;
    free(wire->held);
    wire->held = NULL;
    return true;
}

void wire_close(struct wire *wire)
{
    (void)send_held(wire, false);
    free(wire->held);
    close(wire->fd);
}

static ssize_t send_or_hold(struct wire *wire, const char *bytes, size_t size)
{
    if (!wire->held && wire->more)
        wire->held = malloc(HELD_SIZE);
    if (!wire->held)
        return send_now(wire, bytes, size, wire->more);
    if (size > HELD_SIZE - wire->held_end && !send_held(wire, true))
        return -1;
    memcpy(wire->held + wire->held_end, bytes, size);
    wire->held_end += size;
    return (ssize_t)size;
}

static int wire_write(BIO *bio, const char *bytes, int size)
{
    ssize_t sent = send_or_hold(BIO_get_data(bio), bytes, (size_t)size);
    BIO_clear_retry_flags(bio);
    if (sent < 0 && errno == EAGAIN)
        BIO_set_retry_write(bio);
    return (int)sent;
}

static int wire_read(BIO *bio, char *bytes, int room)
{
    struct wire *wire = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if ((wire->drained && !wire->hung_up) || wire->reads_left == 0) {
        BIO_set_retry_read(bio);
        return -1;
    }
    ssize_t got = recv(wire->fd, bytes, (size_t)room, 0);
    /* A short read emptied the socket, and a second call would only say so. */
    wire->drained = got < room;
    wire->reads_left -= !wire->drained;
    if (got < 0 && errno == EAGAIN)
        BIO_set_retry_read(bio);
    return (int)got;
}

static long wire_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

BIO *wire_bio(struct wire *wire)
{
    static BIO_METHOD *method;
    if (!method) {
        method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "wire");
        if (!method)
            return NULL;
        BIO_meth_set_write(method, wire_write);
        BIO_meth_set_read(method, wire_read);
        BIO_meth_set_ctrl(method, wire_control);
    }
    BIO *bio = BIO_new(method);
    if (bio) {
        BIO_set_data(bio, wire);
        BIO_set_init(bio, 1);
    }
    return bio;
}
