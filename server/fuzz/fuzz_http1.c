/* Any bytes as an HTTP/1 client. Each answer must be well formed and be the one that the model
 * gives, and how the bytes are cut up must not matter. */
#include "fuzz/model_site.h"
#include "httpd/protocol.h"

#include <string.h>

enum {
    MAX_ANSWERS = 16
};

struct answer {
    unsigned status;
    uint64_t length;
    struct bytes body;
    bool closes;
};

static struct answer read_answer(void *session)
{
    static char text[4 * PROTOCOL_OUTPUT_SIZE + 1];
    size_t size = 0;
    bool advanced = false;
    while (http1_protocol.state(session) == PROTOCOL_SENDING) {
        REQUIRE(size + PROTOCOL_OUTPUT_SIZE < sizeof text);
        ssize_t more = http1_protocol.produce(session, text + size, &advanced);
        REQUIRE(more > 0 && advanced);
        size += (size_t)more;
    }
    char *end = memmem(text, size, "\r\n\r\n", 4);
    REQUIRE(end && memcmp(text, "HTTP/1.1 ", 9) == 0);
    end[2] = '\0';
    unsigned lines = 0;
    for (const char *at = text; at < end + 2; at++) {
        REQUIRE(*at && (at[0] == '\r') == (at[1] == '\n'));
        if (*at == '\n')
            lines++;
    }
    const char *length = strstr(text, "\r\nContent-Length: ");
    REQUIRE(length);
    struct answer answer = {
        .status = (unsigned)strtoul(text + 9, NULL, 10),
        .length = strtoull(strchr(length, ' '), NULL, 10),
        .body = {(uint8_t *)end + 4, size - (size_t)(end + 4 - text)},
        .closes = strstr(text, "\r\nConnection: close\r\n"),
    };
    /* One line more would be one that the client put there. */
    REQUIRE(lines == (answer.status == 301 || answer.status == 405 ? 7 : 6));
    REQUIRE(answer.closes == (http1_protocol.state(session) != PROTOCOL_IDLE));
    return answer;
}

static bool skip(struct bytes *text, const char *word)
{
    bool there = text->size >= strlen(word) && memcmp(text->data, word, strlen(word)) == 0;
    take(text, there ? strlen(word) : 0);
    return there;
}

static void judge(struct bytes request, const struct answer *answer)
{
    unsigned status = answer->status;
    REQUIRE(answer->body.size == 0 || answer->body.size == answer->length);
    if (status == 400 || status == 414 || status == 431 || status == 505)
        return;
    while (skip(&request, "\r") || skip(&request, "\n"))
        continue;
    bool head = skip(&request, "HEAD ");
    REQUIRE((head || skip(&request, "GET ")) == (status != 405));
    REQUIRE(answer->body.size == (head ? 0 : answer->length));
    if (status == 200)
        REQUIRE(memcmp(answer->body.data, model_file_of_length(answer->length).data,
                       answer->body.size) == 0);
    const uint8_t *space = memchr(request.data, ' ', request.size);
    if (status == 405 || !space || *request.data != '/')
        return;
    struct bytes body = {0};
    REQUIRE(model_status(take(&request, (size_t)(space - request.data)), &body) == status);
    REQUIRE(status != 200 || body.size == answer->length);
}

static void run_session(struct bytes input, size_t piece, unsigned statuses[MAX_ANSWERS])
{
    const struct site *site = model_site();
    void *session = http1_protocol.open(site);
    struct bytes request = {input.data, 0};
    unsigned answers = 0;
    uint64_t body_bytes = 0;
    for (bool closed = false; input.size && !closed && answers < MAX_ANSWERS;) {
        size_t offered = input.size < piece ? input.size : piece;
        size_t taken = http1_protocol.receive(session, (const char *)input.data, offered);
        request.size += take(&input, taken).size;
        if (http1_protocol.state(session) != PROTOCOL_SENDING) {
            REQUIRE(taken == offered);
            continue;
        }
        struct answer answer = read_answer(session);
        judge(request, &answer);
        /* Which of two faults is met first may depend on the cuts. */
        statuses[answers++] = answer.status == 414 || answer.status == 431 ? 400 : answer.status;
        body_bytes += answer.body.size;
        closed = answer.closes;
        request = (struct bytes){input.data, 0};
    }
    http1_protocol.close(session);
    REQUIRE(model_open_files() == 0);
    REQUIRE(site->counters->of[COUNT_REQUESTS] == answers);
    REQUIRE(site->counters->of[COUNT_REQUESTS_HTTP1] == answers);
    REQUIRE(site->counters->of[COUNT_BODY_BYTES] == body_bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsigned whole[MAX_ANSWERS] = {0};
    unsigned cut[MAX_ANSWERS] = {0};
    run_session((struct bytes){data, size}, size, whole);
    run_session((struct bytes){data, size}, 1 + size % 7, cut);
    REQUIRE(memcmp(whole, cut, sizeof whole) == 0);
    return 0;
}
