/* The input is an HTTP/2 client's script: valid requests, any frames, any bytes, and pauses to
 * read. The server's frames must be well formed, its answers the model's, and its open files few.
 */
#include "fuzz/model_site.h"
#include "httpd/limits.h"
#include "httpd/protocol.h"

#include <nghttp2/nghttp2.h>
#include <string.h>

enum {
    FRAME_HEAD = 9,
    MAX_PAYLOAD = 16384,
    TRACKED = 512,
    MAX_STEPS = 200,
};

enum step {
    STEP_REQUEST,
    STEP_FRAME,
    STEP_READ,
    STEP_BYTES,
    STEP_STOP,
    STEP_KINDS,
};

struct exchange {
    unsigned expected; /* zero unless the script made a valid request */
    struct bytes expected_body;
    bool is_head;
    unsigned status;
    uint64_t length, received;
    bool ended;
};

static struct client {
    void *session;
    nghttp2_hd_inflater *inflater;
    uint32_t next_id;
    bool unframed; /* so that stream numbers are no longer known */
    bool odd;      /* so that answers may rightly be missing */
    uint64_t body_bytes;
    struct exchange exchanges[TRACKED];
    size_t unread;
} client;

static void send_bytes(const void *bytes, size_t size)
{
    if (size && http2_protocol.state(client.session) != PROTOCOL_CUT_SHORT)
        REQUIRE(http2_protocol.receive(client.session, bytes, size) == size);
}

static void send_frame(uint32_t type, uint32_t flags, uint32_t id, struct bytes payload)
{
    uint8_t head[FRAME_HEAD] = {0,
                                (uint8_t)(payload.size >> 8),
                                (uint8_t)payload.size,
                                (uint8_t)type,
                                (uint8_t)flags,
                                0,
                                0,
                                (uint8_t)(id >> 8),
                                (uint8_t)id};
    send_bytes(head, sizeof head);
    send_bytes(payload.data, payload.size);
}

static void send_request(bool is_head, struct bytes target)
{
    /* In HPACK: :method, :scheme https, :authority x, and the start of :path. */
    const char *start = is_head ? "\x02\x04HEAD\x87\x01\x01x\x04" : "\x82\x87\x01\x01x\x04";
    uint8_t block[160];
    size_t size = strlen(start);
    if (client.next_id >= TRACKED)
        return;
    memcpy(block, start, size + 1);
    block[size++] = (uint8_t)target.size;
    memcpy(block + size, target.data, target.size);
    struct exchange *exchange = &client.exchanges[client.next_id];
    exchange->is_head = is_head;
    exchange->expected = client.unframed ? 0 : model_status(target, &exchange->expected_body);
    send_frame(NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS | NGHTTP2_FLAG_END_STREAM, client.next_id,
               (struct bytes){block, size + target.size});
    client.next_id += 2;
}

static void read_headers(struct exchange *exchange, struct bytes block)
{
    REQUIRE(exchange->status == 0);
    for (int flags = 0; !(flags & NGHTTP2_HD_INFLATE_FINAL);) {
        nghttp2_nv field;
        ssize_t used =
            nghttp2_hd_inflate_hd2(client.inflater, &field, &flags, block.data, block.size, 1);
        REQUIRE(used >= 0);
        take(&block, (size_t)used);
        if (!(flags & NGHTTP2_HD_INFLATE_EMIT))
            continue;
        REQUIRE(nghttp2_check_header_value(field.value, field.valuelen));
        if (strcmp((char *)field.name, ":status") == 0)
            exchange->status = (unsigned)strtoul((char *)field.value, NULL, 10);
        if (strcmp((char *)field.name, "content-length") == 0)
            exchange->length = strtoull((char *)field.value, NULL, 10);
    }
    nghttp2_hd_inflate_end_headers(client.inflater);
    REQUIRE(exchange->status >= 200 && exchange->status < 500);
    REQUIRE(!exchange->expected || exchange->status == exchange->expected);
    REQUIRE(exchange->expected != 200 || exchange->length == exchange->expected_body.size);
}

static void read_data(struct exchange *exchange, struct bytes data)
{
    REQUIRE(exchange->status && data.size <= exchange->length - exchange->received);
    if (exchange->status == 200)
        REQUIRE(memcmp(model_file_of_length(exchange->length).data + exchange->received, data.data,
                       data.size) == 0);
    exchange->received += data.size;
}

static void read_frame(uint32_t type, uint32_t flags, uint32_t id, struct bytes payload)
{
    struct exchange untracked = {0};
    struct exchange *exchange = id < TRACKED ? &client.exchanges[id] : &untracked;
    if (type == NGHTTP2_RST_STREAM)
        exchange->ended = true;
    if (type != NGHTTP2_HEADERS && type != NGHTTP2_DATA)
        return;
    REQUIRE(id % 2 == 1 && !exchange->ended);
    if (type == NGHTTP2_HEADERS)
        read_headers(exchange, payload);
    else if (id < TRACKED)
        read_data(exchange, payload);
    client.body_bytes += type == NGHTTP2_DATA ? payload.size : 0;
    exchange->ended = flags & NGHTTP2_FLAG_END_STREAM;
    if (exchange->ended && exchange->expected)
        REQUIRE(exchange->received == (exchange->is_head ? 0 : exchange->length));
}

/* False if the server dropped the connection. */
static bool read_some(void)
{
    static char buffer[PROTOCOL_OUTPUT_SIZE + FRAME_HEAD + MAX_PAYLOAD];
    bool advanced = false;
    if (http2_protocol.state(client.session) != PROTOCOL_SENDING)
        return true;
    ssize_t size = http2_protocol.produce(client.session, buffer + client.unread, &advanced);
    REQUIRE(model_open_files() <= MAX_REPLIES);
    if (size < 0)
        return false;
    struct bytes output = {(uint8_t *)buffer, client.unread + (size_t)size};
    while (output.size >= FRAME_HEAD) {
        struct bytes rest = output;
        uint32_t length = take_number(&rest, 3);
        uint32_t type = take_number(&rest, 1);
        uint32_t flags = take_number(&rest, 1);
        uint32_t id = take_number(&rest, 4);
        REQUIRE(length <= MAX_PAYLOAD);
        if (rest.size < length)
            break;
        read_frame(type, flags, id, take(&rest, length));
        output = rest;
    }
    memmove(buffer, output.data, output.size);
    client.unread = output.size;
    return true;
}

static bool run_step(struct bytes *script)
{
    enum step step = take_number(script, 1) % STEP_KINDS;
    if (step == STEP_READ)
        return read_some();
    if (step == STEP_REQUEST) {
        uint32_t how = take_number(script, 1);
        struct bytes target = take(script, take_number(script, 1) % 127);
        for (uint32_t i = 0; i <= how / 8; i++)
            send_request(how % 2, target);
        return true;
    }
    client.odd = true;
    if (step == STEP_FRAME) {
        uint32_t type = take_number(script, 1);
        uint32_t flags = take_number(script, 1);
        uint32_t id = take_number(script, 1);
        if (id >= client.next_id)
            client.next_id = (id | 1) + 2;
        send_frame(type, flags, id, take(script, take_number(script, 1)));
    } else if (step == STEP_BYTES) {
        struct bytes raw = take(script, take_number(script, 2));
        client.unframed = true;
        send_bytes(raw.data, raw.size);
    } else {
        http2_protocol.drain(client.session);
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Windows that let a few large files through, and then stall the rest. */
    static const uint8_t stream_window[] = {0, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 0, 2, 0, 0};
    static const uint8_t window[] = {0, 4, 0, 0};
    const struct site *site = model_site();
    client = (struct client){.session = http2_protocol.open(site), .next_id = 1};
    REQUIRE(client.session && nghttp2_hd_inflate_new(&client.inflater) == 0);
    send_bytes(NGHTTP2_CLIENT_MAGIC, NGHTTP2_CLIENT_MAGIC_LEN);
    send_frame(NGHTTP2_SETTINGS, 0, 0, (struct bytes){stream_window, sizeof stream_window});
    send_frame(NGHTTP2_WINDOW_UPDATE, 0, 0, (struct bytes){window, sizeof window});
    struct bytes script = {data, size};
    bool open = true;
    for (int i = 0; open && script.size && i < MAX_STEPS; i++)
        open = run_step(&script);
    while (open && http2_protocol.state(client.session) == PROTOCOL_SENDING)
        open = read_some();
    if (!client.odd) {
        REQUIRE(http2_protocol.state(client.session) == PROTOCOL_RECEIVING && client.unread == 0);
        REQUIRE(site->counters->of[COUNT_BODY_BYTES] == client.body_bytes);
        for (uint32_t id = 1; id < client.next_id && client.body_bytes < 4U << 16; id += 2)
            REQUIRE(client.exchanges[id].ended);
    }
    http2_protocol.close(client.session);
    nghttp2_hd_inflate_del(client.inflater);
    REQUIRE(model_open_files() == 0);
    return 0;
}
