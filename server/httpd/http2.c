/* HTTP/2: a connection's bytes, to and from nghttp2. */
#include "base/text.h"
#include "httpd/http2_streams.h"
#include "httpd/limits.h"
#include "httpd/protocol.h"

#include <stdlib.h>
#include <string.h>

struct session {
    struct streams streams; /* first, so that nghttp2's user data is the session too */
    bool has_output;
    bool broken; /* nghttp2 gave up, and may only be freed */
    char *output;
    size_t output_size;
};

static ssize_t on_output(nghttp2_session *framing, const uint8_t *bytes, size_t size, int flags,
                         void *context)
{
    (void)framing, (void)flags;
    struct session *session = context;
    size_t room = PROTOCOL_OUTPUT_SIZE - session->output_size;
    if (room == 0) {
        session->has_output = true;
        return NGHTTP2_ERR_WOULDBLOCK;
    }
    size_t taken = size < room ? size : room;
    memcpy(session->output + session->output_size, bytes, taken);
    session->output_size += taken;
    return (ssize_t)taken;
}

static bool start_framing(struct streams *streams)
{
    static const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_STREAMS},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, MAX_HEAD_SIZE},
    };
    nghttp2_mem memory = {&streams->memory, budget_malloc, budget_free, budget_calloc,
                          budget_realloc};
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    nghttp2_session *framing = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0) {
        streams_set_callbacks(callbacks);
        nghttp2_session_callbacks_set_send_callback(callbacks, on_output);
        nghttp2_option_set_no_closed_streams(options, 1);
        if (nghttp2_session_server_new3(&framing, callbacks, streams, options, &memory) == 0)
            streams->framing = framing;
    }
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    if (!streams->framing)
        return false;
    return nghttp2_submit_settings(framing, NGHTTP2_FLAG_NONE, settings, COUNT_OF(settings)) == 0;
}

static void http2_close(void *opaque)
{
    struct session *session = opaque;
    nghttp2_session_del(session->streams.framing);
    streams_free(&session->streams);
    free(session);
}

static void *http2_open(const struct site *site)
{
    struct session *session = malloc(sizeof *session);
    if (!session)
        return NULL;
    *session = (struct session){
        .streams = {.site = site,
                    .memory = {.limit = MAX_SESSION_MEMORY},
                    .allowance = MAX_UNEARNED_INPUT},
        .has_output = true,
    };
    TAILQ_INIT(&session->streams.all);
    if (start_framing(&session->streams))
        return session;
    http2_close(session);
    return NULL;
}

static enum protocol_state http2_state(const void *opaque)
{
    const struct session *session = opaque;
    if (session->broken)
        return PROTOCOL_CUT_SHORT;
    if (session->has_output)
        return PROTOCOL_SENDING;
    /* Never merely finished: a client acknowledges things until it has read the last byte. */
    return nghttp2_session_want_read(session->streams.framing) ? PROTOCOL_RECEIVING
                                                               : PROTOCOL_CUT_SHORT;
}

static size_t http2_receive(void *opaque, const char *bytes, size_t size)
{
    struct session *session = opaque;
    struct streams *streams = &session->streams;
    if (streams_use_allowance(streams, size) &&
        nghttp2_session_mem_recv(streams->framing, (const uint8_t *)bytes, size) < 0)
        session->broken = true;
    else if (nghttp2_session_want_write(streams->framing) || streams_can_answer(streams))
        session->has_output = true;
    return size;
}

/* Replies start here and not on arrival, so a request that is reset at once costs no file. */
static ssize_t http2_produce(void *opaque, char bytes[PROTOCOL_OUTPUT_SIZE], bool *advanced)
{
    struct session *session = opaque;
    struct streams *streams = &session->streams;
    session->output = bytes;
    session->output_size = 0;
    session->has_output = false;
    streams->advanced = false;
    do {
        if (!streams_answer(streams) || nghttp2_session_send(streams->framing))
            return -1;
    } while (!session->has_output && streams_can_answer(streams));
    *advanced = streams->advanced;
    return (ssize_t)session->output_size;
}

static void http2_drain(void *opaque)
{
    struct session *session = opaque;
    nghttp2_session *framing = session->streams.framing;
    session->has_output = true;
    if (session->broken)
        return;
    int32_t last = nghttp2_session_get_last_proc_stream_id(framing);
    if (nghttp2_submit_goaway(framing, NGHTTP2_FLAG_NONE, last, NGHTTP2_NO_ERROR, NULL, 0))
        session->broken = true;
}

const struct protocol http2_protocol = {
    .alpn = "h2",
    .reads_while_sending = true,
    .open = http2_open,
    .state = http2_state,
    .receive = http2_receive,
    .produce = http2_produce,
    .drain = http2_drain,
    .close = http2_close,
};
