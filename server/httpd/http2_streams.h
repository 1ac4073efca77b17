/* The requests of one HTTP/2 connection: gathered from headers, queued, and answered in order. */
#ifndef HTTPD_HTTP2_STREAMS_H
#define HTTPD_HTTP2_STREAMS_H

#include "httpd/memory_budget.h"
#include "httpd/site.h"

#include <nghttp2/nghttp2.h>
#include <sys/queue.h>

/* This is the user data of the nghttp2 session. */
struct streams {
    const struct site *site;
    nghttp2_session *framing;
    struct budget memory;
    TAILQ_HEAD(, stream) all;
    unsigned replies; /* under way */

    /* How much more the client may send. Replies earn it back, so a flood of any kind ends it. */
    int64_t allowance;
    bool advanced; /* part of a reply was sent */
};

void streams_set_callbacks(nghttp2_session_callbacks *callbacks);

/* False once the client has overdrawn its allowance; the session is then ending. */
bool streams_use_allowance(struct streams *streams, size_t bytes);

bool streams_can_answer(const struct streams *streams);

/* Starts as many replies as may be under way. False if the connection must be dropped. */
bool streams_answer(struct streams *streams);

void streams_free(struct streams *streams);

#endif
