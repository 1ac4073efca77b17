/* An application protocol: bytes in, bytes out, and no knowledge of sockets or TLS. */
#ifndef HTTPD_PROTOCOL_H
#define HTTPD_PROTOCOL_H

#include "httpd/site.h"

enum {
    PROTOCOL_OUTPUT_SIZE = 65536
};

enum protocol_state {
    PROTOCOL_IDLE,      /* between requests */
    PROTOCOL_RECEIVING, /* expects a request, or the rest of one */
    PROTOCOL_SENDING,
    PROTOCOL_FINISHED,
    PROTOCOL_CUT_SHORT, /* finished, but the client may still be sending */
};

struct protocol {
    const char *alpn;
    bool reads_while_sending;
    void *(*open)(const struct site *site);
    enum protocol_state (*state)(const void *session);

    /* Returns how many bytes it took. The others are offered again after it has sent. */
    size_t (*receive)(void *session, const char *bytes, size_t size);

    /* Returns how many bytes it wrote, or -1 if the connection must be dropped. `advanced` says
     * whether any were of a response. */
    ssize_t (*produce)(void *session, char bytes[PROTOCOL_OUTPUT_SIZE], bool *advanced);

    /* Asks it to finish once the requests in hand are answered. */
    void (*drain)(void *session);

    void (*close)(void *session);
};

extern const struct protocol http1_protocol;
extern const struct protocol http2_protocol;

#endif
