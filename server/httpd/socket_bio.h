/* The socket under a TLS connection. Unlike OpenSSL's own, it can hold a record back for the next.
 */
#ifndef HTTPD_SOCKET_BIO_H
#define HTTPD_SOCKET_BIO_H

#include <openssl/bio.h>
#include <stdbool.h>

struct socket_bio {
    int fd;
    bool more;    /* more data or the close follows at once, so the kernel may fill its packets */
    bool drained; /* a read would find nothing; the owner clears this when the socket is readable */
    bool hung_up; /* the peer has closed its side, so no event is still to come */
    /* Input that may still be read in this turn, as OpenSSL would go on for as long as a client
     * sends key updates. In bytes, since OpenSSL 3.5 takes two reads for a handshake's record. */
    size_t bytes_left;
    char *held; /* records, from the first that has `more` until a flush, for fewer system calls */
    size_t held_start, held_end;
};

/* The state must outlive the BIO, which does not close it. */
BIO *socket_bio_new(struct socket_bio *state);

/* Due before any wait for input. If it fails, errno says why. */
bool socket_bio_flush(struct socket_bio *state);

/* What is held, such as a last alert, goes out if the socket has room. */
void socket_bio_close(struct socket_bio *state);

#endif
