#include "httpd/http2_streams.h"

#include "base/fail.h"

#include "httpd/limits.h"

#include <http_parser.h>
#include <inttypes.h>
#include <string.h>

enum {
    FIELD_OVERHEAD = 4 /* the colon, space and line end that HTTP/1 would count */
};

struct stream {
    TAILQ_ENTRY(stream) link;
    int32_t id;
    enum method method;
    size_t head_size;
    unsigned refusal; /* a status, or zero */
    char *path;
    bool waiting; /* its headers are whole, and it has no reply yet */
    struct reply *reply;
};

static struct stream *find(const struct streams *streams, int32_t id)
{
    return nghttp2_session_get_stream_user_data(streams->framing, id);
}

static bool is_request(const nghttp2_frame *frame)
{
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

bool streams_use_allowance(struct streams *streams, size_t bytes)
{
    streams->allowance -= (int64_t)bytes;
    if (streams->allowance < 0)
        nghttp2_session_terminate_session(streams->framing, NGHTTP2_ENHANCE_YOUR_CALM);
    return streams->allowance >= 0;
}

static void add_allowance(struct streams *streams, size_t bytes)
{
    streams->advanced = true;
    streams->allowance += (int64_t)bytes;
    if (streams->allowance > MAX_UNEARNED_INPUT)
        streams->allowance = MAX_UNEARNED_INPUT;
}

static int on_begin_headers(nghttp2_session *framing, const nghttp2_frame *frame, void *context)
{
    struct streams *streams = context;
    if (!is_request(frame))
        return 0;
    struct stream *stream = budget_malloc(sizeof *stream, &streams->memory);
    if (!stream)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    *stream = (struct stream){.id = frame->hd.stream_id, .method = METHOD_OTHER};
    TAILQ_INSERT_TAIL(&streams->all, stream, link);
    return nghttp2_session_set_stream_user_data(framing, stream->id, stream);
}

static int keep_path(struct streams *streams, struct stream *stream, const char *target)
{
    size_t size = strcspn(target, "?#");
    stream->path = budget_calloc(size + 1, 1, &streams->memory);
    if (!stream->path)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    memcpy(stream->path, target, size);
    return 0;
}

/* nghttp2 ends both strings with a NUL, allows none inside, and refuses a repeated :path. */
static int on_header(nghttp2_session *framing, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *context)
{
    (void)framing, (void)flags;
    struct streams *streams = context;
    struct stream *stream = find(streams, frame->hd.stream_id);
    const char *text = (const char *)value;
    size_t size = name_size + value_size + FIELD_OVERHEAD;
    if (!stream)
        return 0;
    stream->head_size += size;
    bool is_path = strcmp((const char *)name, ":path") == 0;
    if (is_path && value_size > MAX_TARGET_SIZE)
        stream->refusal = HTTP_STATUS_URI_TOO_LONG;
    if (strcmp((const char *)name, ":method") == 0 && strcmp(text, "GET") == 0)
        stream->method = METHOD_GET;
    if (strcmp((const char *)name, ":method") == 0 && strcmp(text, "HEAD") == 0)
        stream->method = METHOD_HEAD;
    if (stream->head_size <= MAX_HEAD_SIZE)
        return is_path && !stream->refusal ? keep_path(streams, stream, text) : 0;
    if (!stream->refusal && is_request(frame))
        stream->refusal = HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE;
    /* One byte of HPACK can stand for thousands, so the excess is charged as it is unpacked. */
    return streams_use_allowance(streams, size) ? 0 : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

static void destroy(struct streams *streams, struct stream *stream)
{
    if (stream->reply) {
        site_end_reply(stream->reply);
        streams->replies--;
    }
    TAILQ_REMOVE(&streams->all, stream, link);
    budget_free(stream->reply, &streams->memory);
    budget_free(stream->path, &streams->memory);
    budget_free(stream, &streams->memory);
}

static int on_stream_close(nghttp2_session *framing, int32_t id, uint32_t error, void *context)
{
    (void)error;
    struct stream *stream = find(context, id);
    if (stream) {
        nghttp2_session_set_stream_user_data(framing, id, NULL);
        destroy(context, stream);
    }
    return 0;
}

static int on_frame_received(nghttp2_session *framing, const nghttp2_frame *frame, void *context)
{
    int32_t id = frame->hd.stream_id;
    struct stream *stream = is_request(frame) ? find(context, id) : NULL;
    if (stream)
        stream->waiting = true;
    /* No body is wanted, but only a long one is stopped: curl 7.88 takes a reset for a failure. */
    if (frame->hd.type == NGHTTP2_DATA && !(frame->hd.flags & NGHTTP2_FLAG_END_STREAM) &&
        nghttp2_session_get_stream_local_close(framing, id) == 1)
        return nghttp2_submit_rst_stream(framing, NGHTTP2_FLAG_NONE, id, NGHTTP2_NO_ERROR);
    return 0;
}

static int on_frame_sent(nghttp2_session *framing, const nghttp2_frame *frame, void *context)
{
    int32_t id = frame->hd.stream_id;
    if (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA)
        return 0;
    add_allowance(context, frame->hd.length);
    if (!(frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
        return 0;
    add_allowance(context, MAX_HEAD_SIZE);
    /* The client's half may stay open, and must not keep a file or another request waiting. */
    return on_stream_close(framing, id, NGHTTP2_NO_ERROR, context);
}

void streams_set_callbacks(nghttp2_session_callbacks *callbacks)
{
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame_received);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
}

static ssize_t read_body(nghttp2_session *framing, int32_t id, uint8_t *bytes, size_t room,
                         uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)framing, (void)source;
    const struct streams *streams = context;
    const struct stream *stream = find(streams, id);
    ssize_t size = stream ? site_read_body(streams->site, stream->reply, (char *)bytes, room) : -1;
    if (size < 0)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE; /* resets this stream alone */
    if (stream->reply->unsent == 0)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return size;
}

static nghttp2_nv field(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static bool submit(nghttp2_session *framing, int32_t id, const struct reply *reply)
{
    char status[12];
    char length[24];
    (void)snprintf(status, sizeof status, "%u", reply->status);
    (void)snprintf(length, sizeof length, "%" PRIu64, reply->length);
    nghttp2_nv fields[7] = {
        field(":status", status),
        field("date", site_date()),
        field("content-type", reply->type),
        field("content-length", length),
        field("strict-transport-security", SITE_HSTS),
    };
    size_t count = 5;
    if (reply->status == HTTP_STATUS_METHOD_NOT_ALLOWED)
        fields[count++] = field("allow", SITE_METHODS);
    if (reply->location[0])
        fields[count++] = field("location", reply->location);
    nghttp2_data_provider body = {.read_callback = read_body};
    return nghttp2_submit_response(framing, id, fields, count, reply->unsent ? &body : NULL) == 0;
}

static struct stream *next_to_answer(const struct streams *streams)
{
    struct stream *stream = streams->replies < MAX_REPLIES ? TAILQ_FIRST(&streams->all) : NULL;
    while (stream && !stream->waiting)
        stream = TAILQ_NEXT(stream, link);
    return stream;
}

bool streams_can_answer(const struct streams *streams)
{
    return next_to_answer(streams);
}

bool streams_answer(struct streams *streams)
{
    for (struct stream *stream = NULL; (stream = next_to_answer(streams));) {
        stream->reply = budget_malloc(sizeof *stream->reply, &streams->memory);
        if (!stream->reply)
            return false;
        stream->waiting = false;
        streams->replies++;
        streams->site->counters->of[COUNT_REQUESTS_HTTP2]++;
        const char *path = stream->path ? stream->path : ""; /* CONNECT has none */
        if (stream->refusal)
            site_refuse(streams->site, stream->method, stream->refusal, stream->reply);
        else
            site_answer(streams->site, stream->method, path, strlen(path), stream->reply);
        GUARD(submit(streams->framing, stream->id, stream->reply));
    }
    return true;
}

void streams_free(struct streams *streams)
{
    for (struct stream *next = TAILQ_FIRST(&streams->all); next;) {
        struct stream *stream = next;
        next = TAILQ_NEXT(stream, link);
        destroy(streams, stream);
    }
}
