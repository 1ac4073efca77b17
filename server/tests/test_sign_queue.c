/* When the queue sends its batches, with real jobs and a real event loop, pass by pass. */
#include "key/sign_queue.h"
#include "tests/check.h"

#include <event2/event.h>
#include <openssl/async.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    LIMIT = 3,
    MAX_CLIENTS = 8,
};

struct client {
    ASYNC_JOB *job;
    ASYNC_WAIT_CTX *context;
    bool ended;
    int signed_well;
};

static struct client clients[MAX_CLIENTS];
static unsigned arrived;
static struct event_base *base;
static struct signer signer;
static enum backend_progress behaviour;
static char batches[MAX_CLIENTS + 1]; /* a digit for each */

static bool note_batch(const struct mailslot_request *request, int *ready)
{
    (void)ready;
    batches[strlen(batches)] = (char)('0' + request->count);
    return true;
}

static enum backend_progress echo(const struct mailslot_request *request,
                                  struct mailslot_response *response)
{
    *response = (struct mailslot_response){.version = MAILSLOT_VERSION, .count = request->count};
    for (uint32_t i = 0; i < request->count; i++)
        response->signatures[i][0] = request->digests[i][0];
    return behaviour;
}

static int ask(void *argument)
{
    uint8_t digest[MAILSLOT_DIGEST_SIZE] = {*(uint8_t *)argument};
    uint8_t signature[MAILSLOT_SIGNATURE_SIZE] = {0};
    bool done = sign_queue_sign(&signer, digest, signature);
    CHECK(signature[0] == (done ? digest[0] : 0));
    return done;
}

static int resume(void *argument)
{
    struct client *client = argument;
    uint8_t mark = (uint8_t)(client - clients + 1);
    client->ended = ASYNC_start_job(&client->job, client->context, &client->signed_well, ask, &mark,
                                    sizeof mark) == ASYNC_FINISH;
    return 1;
}

static void arrive(unsigned count)
{
    while (count--) {
        struct client *client = &clients[arrived++];
        *client = (struct client){.context = ASYNC_WAIT_CTX_new()};
        CHECK(ASYNC_WAIT_CTX_set_callback(client->context, resume, client));
        resume(client);
        CHECK(!client->ended);
    }
}

/* Ready in every pass. Its script has a digit for each: how many clients arrive. */
static void on_busy(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    const char **script = (const char **)argument;
    if (**script)
        arrive((unsigned)(*(*script)++ - '0'));
    else
        event_base_loopbreak(base);
}

static void play(const char *script)
{
    int fd = eventfd(1, EFD_CLOEXEC);
    struct event *busy = event_new(base, fd, EV_READ | EV_PERSIST, on_busy, (void *)&script);
    CHECK(event_add(busy, NULL) == 0 && event_base_dispatch(base) == 0);
    event_free(busy);
    close(fd);
}

static void begin(enum backend_progress wanted)
{
    static const struct backend backend = {.name = "echo", .submit = note_batch, .complete = echo};
    signer = (struct signer){.backend = &backend};
    behaviour = wanted;
    arrived = 0;
    memset(batches, 0, sizeof batches);
    CHECK(sign_queue_attach(&signer, base, LIMIT));
}

static void end(const char *sent, unsigned served)
{
    sign_queue_detach(&signer);
    CHECK(strcmp(batches, sent) == 0);
    for (unsigned i = 0; i < arrived; i++) {
        CHECK(clients[i].ended && clients[i].signed_well == (i < served));
        ASYNC_WAIT_CTX_free(clients[i].context);
    }
}

static void check_script(const char *script, const char *sent)
{
    begin(BACKEND_DONE);
    play(script);
    end(sent, arrived);
}

static void test_a_lone_request_waits_for_nothing(void)
{
    begin(BACKEND_DONE);
    arrive(1);
    CHECK(event_base_loop(base, EVLOOP_NONBLOCK) >= 0);
    end("1", 1);
}

static void test_those_that_arrive_meanwhile_form_the_next_batch(void)
{
    begin(BACKEND_PENDING);
    play("1011");
    behaviour = BACKEND_DONE;
    CHECK(event_base_dispatch(base) == 1);
    end("12", 3);
}

static void test_a_failure_ends_all_that_wait_and_no_later_one(void)
{
    begin(BACKEND_FAILED);
    play("5");
    CHECK(clients[4].ended && !clients[4].signed_well);
    for (unsigned i = 0; i < arrived; i++)
        ASYNC_WAIT_CTX_free(clients[i].context);
    arrived = 0;
    behaviour = BACKEND_DONE;
    play("20");
    end("32", 2);
}

static void test_detaching_ends_the_sent_and_the_unsent(void)
{
    begin(BACKEND_PENDING);
    play("5");
    end("3", 0);
}

int main(void)
{
    base = event_base_new();
    test_a_lone_request_waits_for_nothing();
    check_script("10", "1"); /* however busy the loop stays */
    check_script("1010", "11");
    check_script("110", "2");
    check_script("111", "3"); /* a full batch needs no further pass */
    check_script("111110", "32");
    check_script("7", "331");
    test_those_that_arrive_meanwhile_form_the_next_batch();
    test_a_failure_ends_all_that_wait_and_no_later_one();
    test_detaching_ends_the_sent_and_the_unsent();
    event_base_free(base);
    return EXIT_SUCCESS;
}
