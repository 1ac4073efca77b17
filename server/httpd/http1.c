/* HTTP/1.1 and 1.0: one request at a time, and none with a body. */
#include "httpd/limits.h"
#include "httpd/protocol.h"

#include <http_parser.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What is known of the request that is arriving. */
struct head {
    size_t size;
    size_t target_size;
    size_t name_size; /* of the header name being read, which may come in pieces */
    bool name_differs_from_host;
    bool has_space_in_a_name; /* which http-parser allows, and RFC 9112 does not */
    unsigned hosts;
    bool complete;
};

struct session {
    const struct site *site;
    enum protocol_state state;
    enum protocol_state after_reply;
    bool draining;
    bool headers_sent;
    http_parser parser;
    struct head head;
    struct reply reply;
    char target[MAX_TARGET_SIZE];
};

static int on_target(http_parser *parser, const char *bytes, size_t size)
{
    struct session *session = parser->data;
    if (size > sizeof session->target - session->head.target_size)
        return -1;
    memcpy(session->target + session->head.target_size, bytes, size);
    session->head.target_size += size;
    return 0;
}

static const char host[] = "host";

static int on_header_name(http_parser *parser, const char *bytes, size_t size)
{
    struct head *head = &((struct session *)parser->data)->head;
    if (head->name_size + size > strlen(host) ||
        strncasecmp(bytes, host + head->name_size, size) != 0)
        head->name_differs_from_host = true;
    if (memchr(bytes, ' ', size))
        head->has_space_in_a_name = true;
    head->name_size += size;
    return 0;
}

static int on_header_value(http_parser *parser, const char *bytes, size_t size)
{
    (void)bytes, (void)size;
    struct head *head = &((struct session *)parser->data)->head;
    if (head->name_size == strlen(host) && !head->name_differs_from_host)
        head->hosts++;
    head->name_size = 0;
    head->name_differs_from_host = false;
    return 0;
}

static int on_headers_complete(http_parser *parser)
{
    struct session *session = parser->data;
    bool has_body = parser->uses_transfer_encoding ||
                    (parser->flags & F_CONTENTLENGTH && parser->content_length > 0);
    if (has_body)
        session->after_reply = PROTOCOL_CUT_SHORT;
    else
        session->after_reply = http_should_keep_alive(parser) ? PROTOCOL_IDLE : PROTOCOL_FINISHED;
    session->head.complete = true;
    return 2; /* to http-parser: no body follows, and stop here */
}

static const http_parser_settings callbacks = {
    .on_url = on_target,
    .on_header_field = on_header_name,
    .on_header_value = on_header_value,
    .on_headers_complete = on_headers_complete,
};

static void expect_request(struct session *session)
{
    http_parser_init(&session->parser, HTTP_REQUEST);
    session->parser.data = session;
    session->head = (struct head){0};
    session->headers_sent = false;
}

static enum method method_of(const http_parser *parser)
{
    if (parser->method == HTTP_HEAD)
        return METHOD_HEAD;
    return parser->method == HTTP_GET ? METHOD_GET : METHOD_OTHER;
}

static void refuse(struct session *session, unsigned status)
{
    site_refuse(session->site, method_of(&session->parser), status, &session->reply);
    session->state = PROTOCOL_SENDING;
    session->after_reply = PROTOCOL_CUT_SHORT;
}

static void answer(struct session *session)
{
    const http_parser *parser = &session->parser;
    const struct head *head = &session->head;
    struct http_parser_url url = {0};
    if (parser->http_major != 1) {
        refuse(session, HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED);
    } else if (head->has_space_in_a_name || head->hosts > 1 ||
               (head->hosts == 0 && parser->http_minor > 0) ||
               http_parser_parse_url(session->target, head->target_size,
                                     parser->method == HTTP_CONNECT, &url)) {
        refuse(session, HTTP_STATUS_BAD_REQUEST);
    } else {
        size_t size = url.field_data[UF_PATH].len;
        const char *path = size ? session->target + url.field_data[UF_PATH].off : "/";
        site_answer(session->site, method_of(parser), path, size ? size : 1, &session->reply);
        session->state = PROTOCOL_SENDING;
    }
}

static size_t http1_receive(void *opaque, const char *bytes, size_t size)
{
    struct session *session = opaque;
    size_t room = MAX_HEAD_SIZE - session->head.size;
    size_t taken =
        http_parser_execute(&session->parser, &callbacks, bytes, size < room ? size : room);
    enum http_errno error = HTTP_PARSER_ERRNO(&session->parser);
    session->head.size += taken;
    session->state = PROTOCOL_RECEIVING;
    if (error != HPE_OK)
        refuse(session, error == HPE_CB_url ? HTTP_STATUS_URI_TOO_LONG : HTTP_STATUS_BAD_REQUEST);
    else if (session->head.complete)
        answer(session);
    else if (session->head.size == MAX_HEAD_SIZE)
        refuse(session, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE);
    if (session->state == PROTOCOL_SENDING)
        session->site->counters->of[COUNT_REQUESTS_HTTP1]++;
    return taken;
}

/* Returns their size, or -1 if they do not fit. */
static int write_headers(const struct session *session, char bytes[PROTOCOL_OUTPUT_SIZE])
{
    const struct reply *reply = &session->reply;
    bool redirects = reply->location[0];
    int size = snprintf(
        bytes, PROTOCOL_OUTPUT_SIZE,
        "HTTP/1.1 %u %s\r\nDate: %s\r\nContent-Type: %s\r\nContent-Length: %" PRIu64 "\r\n"
        "Connection: %s\r\nStrict-Transport-Security: " SITE_HSTS "\r\n%s%s%s%s\r\n",
        reply->status, site_reason(reply->status), site_date(), reply->type, reply->length,
        session->after_reply == PROTOCOL_IDLE ? "keep-alive" : "close",
        reply->status == HTTP_STATUS_METHOD_NOT_ALLOWED ? "Allow: " SITE_METHODS "\r\n" : "",
        redirects ? "Location: " : "", reply->location, redirects ? "\r\n" : "");
    return size < PROTOCOL_OUTPUT_SIZE ? size : -1;
}

static ssize_t http1_produce(void *opaque, char bytes[PROTOCOL_OUTPUT_SIZE], bool *advanced)
{
    struct session *session = opaque;
    *advanced = true;
    if (session->draining && session->after_reply == PROTOCOL_IDLE)
        session->after_reply = PROTOCOL_CUT_SHORT;
    int used = session->headers_sent ? 0 : write_headers(session, bytes);
    if (used < 0)
        return -1;
    session->headers_sent = true;
    ssize_t body = site_read_body(session->site, &session->reply, bytes + used,
                                  (size_t)(PROTOCOL_OUTPUT_SIZE - used));
    if (body < 0)
        return -1;
    if (session->reply.unsent == 0) {
        site_end_reply(&session->reply);
        expect_request(session);
        session->state = session->after_reply;
    }
    return used + body;
}

static void *http1_open(const struct site *site)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->site = site;
    session->state = PROTOCOL_RECEIVING;
    session->reply.file = -1;
    expect_request(session);
    return session;
}

static enum protocol_state http1_state(const void *opaque)
{
    const struct session *session = opaque;
    if (session->draining && session->state == PROTOCOL_IDLE)
        return PROTOCOL_FINISHED;
    return session->state;
}

static void http1_drain(void *opaque)
{
    struct session *session = opaque;
    session->draining = true;
}

static void http1_close(void *opaque)
{
    struct session *session = opaque;
    site_end_reply(&session->reply);
    free(session);
}

const struct protocol http1_protocol = {
    .alpn = "http/1.1",
    .open = http1_open,
    .state = http1_state,
    .receive = http1_receive,
    .produce = http1_produce,
    .drain = http1_drain,
    .close = http1_close,
};
