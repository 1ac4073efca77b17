#include "key/sign_queue.h"

#include "base/clock.h"
#include "base/fail.h"

#include <err.h>
#include <event2/event.h>
#include <event2/event_struct.h>
#include <openssl/async.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

/* Lives on the stack of its paused job. */
struct waiter {
    STAILQ_ENTRY(waiter) link;
    const uint8_t *digest;
    uint8_t *signature;
    enum backend_progress progress;
    ASYNC_callback_fn wake;
    void *wake_argument;
};

struct sign_queue {
    STAILQ_HEAD(, waiter) waiters;
    struct event turn;
    unsigned limit;     /* of digests in one request */
    unsigned waiting;   /* all of them */
    unsigned submitted; /* the first so many are with the backend */
    bool grew;          /* since the queue last looked */
    bool failing;       /* so that an outage is logged once */
};

static void wake_first(struct sign_queue *queue, enum backend_progress progress)
{
    struct waiter *waiter = STAILQ_FIRST(&queue->waiters);
    STAILQ_REMOVE_HEAD(&queue->waiters, link);
    queue->waiting--;
    waiter->progress = progress;
    waiter->wake(waiter->wake_argument);
}

static void fail_all(struct sign_queue *queue)
{
    queue->submitted = 0;
    while (queue->waiting)
        wake_first(queue, BACKEND_FAILED);
}

static void deliver_signatures(struct signer *signer)
{
    struct sign_queue *queue = signer->queue;
    for (unsigned i = 0; i < queue->submitted; i++) {
        memcpy(STAILQ_FIRST(&queue->waiters)->signature, signer->response.signatures[i],
               MAILSLOT_SIGNATURE_SIZE);
        wake_first(queue, BACKEND_DONE);
    }
    queue->submitted = 0;
}

static bool submit_batch(struct signer *signer)
{
    struct sign_queue *queue = signer->queue;
    for (struct waiter *each = STAILQ_FIRST(&queue->waiters);
         each && queue->submitted < queue->limit; each = STAILQ_NEXT(each, link))
        memcpy(signer->request.digests[queue->submitted++], each->digest, MAILSLOT_DIGEST_SIZE);
    return signer_submit(signer, MAILSLOT_SIGN, queue->submitted);
}

static enum backend_progress advance_batch(struct signer *signer)
{
    if (!signer->queue->submitted) {
        if (!submit_batch(signer))
            return BACKEND_FAILED;
        if (signer->ready >= 0)
            return BACKEND_PENDING;
    }
    return signer_complete(signer);
}

static void log_health_change(struct sign_queue *queue, bool failing)
{
    if (failing && !queue->failing)
        warnx("handshakes are failing: %s", fail_message());
    if (!failing && queue->failing)
        warnx("the key backend is back");
    queue->failing = failing;
}

static bool schedule_turn(struct sign_queue *queue, int ready, int timeout_ms)
{
    struct event *turn = &queue->turn;
    struct timeval timeout = clock_interval(timeout_ms);
    event_del(turn);
    event_assign(turn, event_get_base(turn), ready, ready < 0 ? 0 : EV_READ,
                 event_get_callback(turn), event_get_callback_arg(turn));
    return event_add(turn, &timeout) == 0;
}

/* While each pass of the event loop brings another handshake, the next may too. That pass never
 * sleeps, and other work, however much of it is ready, earns no further one. */
static bool is_gathering(struct sign_queue *queue)
{
    bool grew = queue->grew;
    queue->grew = false;
    return grew && !queue->submitted && queue->waiting < queue->limit;
}

/* Backends run here, on the main stack: a job's own has only 32 KiB. */
static void on_turn(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct signer *signer = argument;
    struct sign_queue *queue = signer->queue;
    if (is_gathering(queue) && schedule_turn(queue, -1, 0))
        return;
    while (queue->waiting) {
        enum backend_progress progress = advance_batch(signer);
        if (progress == BACKEND_PENDING) {
            if (schedule_turn(queue, signer->ready, signer_timeout_ms(signer)))
                return;
            fail("cannot wait for the key backend");
            signer_reset(signer);
        }
        log_health_change(queue, progress != BACKEND_DONE);
        if (progress == BACKEND_DONE)
            deliver_signatures(signer);
        else
            fail_all(queue); /* those behind would each sit out a deadline of their own */
    }
}

bool sign_queue_attach(struct signer *signer, struct event_base *base, unsigned limit)
{
    struct sign_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return fail("out of memory");
    STAILQ_INIT(&queue->waiters);
    queue->limit = MIN(limit, MAILSLOT_MAX_DIGESTS);
    event_assign(&queue->turn, base, -1, 0, on_turn, signer);
    signer->queue = queue;
    return true;
}

void sign_queue_detach(struct signer *signer)
{
    event_del(&signer->queue->turn);
    signer_reset(signer);
    fail_all(signer->queue);
    free(signer->queue);
    signer->queue = NULL;
}

bool sign_queue_sign(struct signer *signer, const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                     uint8_t signature[MAILSLOT_SIGNATURE_SIZE])
{
    struct sign_queue *queue = signer->queue;
    struct waiter waiter = {.digest = digest, .signature = signature, .progress = BACKEND_PENDING};
    ASYNC_JOB *job = ASYNC_get_current_job();
    if (!queue || !job ||
        !ASYNC_WAIT_CTX_get_callback(ASYNC_get_wait_ctx(job), &waiter.wake, &waiter.wake_argument))
        return signer_sign(signer, digest, signature);
    STAILQ_INSERT_TAIL(&queue->waiters, &waiter, link);
    queue->grew = true;
    if (++queue->waiting == 1)
        event_active(&queue->turn, EV_TIMEOUT, 0);
    while (waiter.progress == BACKEND_PENDING)
        ASYNC_pause_job();
    return waiter.progress == BACKEND_DONE;
}
