#include "key/signer.h"

#include "base/clock.h"
#include "base/fail.h"
#include "base/text.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    POLL_INTERVAL_MS = 1
};

static bool check_status(unsigned status)
{
    static const char *const reasons[] = {
        [MAILSLOT_BAD_MAGIC] = "does not recognise the request",
        [MAILSLOT_BAD_VERSION] = "speaks another version of the mailslot format",
        [MAILSLOT_BAD_OPERATION] = "does not know the operation",
        [MAILSLOT_BAD_COUNT] = "refuses that number of digests",
        [MAILSLOT_NO_KEY] = "holds no key",
        [MAILSLOT_NO_ENTROPY] = "found no good source of entropy, so it has no key",
        [MAILSLOT_SELF_TEST_FAILED] = "failed its self-test",
        [MAILSLOT_KEY_CORRUPT] = "found its key corrupt",
        [MAILSLOT_TAMPERED] = "found its memory altered, and wiped its key",
        [MAILSLOT_EXPOSED] = "made no key, as SMRAM did not prove hidden: see the firmware's log",
        [MAILSLOT_NO_ANSWER] = "did not answer smmlab-signd",
        [MAILSLOT_KERNEL_CHANGED] = "refuses until a reboot, as the kernel has changed",
        [MAILSLOT_NOT_ENROLLED] = "refuses until the kernel is enrolled",
        [MAILSLOT_MONITOR_STALLED] = "refuses, as its integrity monitor gets no slices",
        [MAILSLOT_ENROLLED] = "has enrolled a kernel in this boot already",
        [MAILSLOT_BAD_RANGE] = "refuses those ranges: they must be in RAM, and 64 MiB at most",
        [MAILSLOT_LOCKED] = "has been locked since a sleep: `smmlab wake` unlocks it",
        [MAILSLOT_DELETED] = "has deleted its key: a reboot and `smmlab up` give a new one",
        [MAILSLOT_BAD_ACTION] = "refuses that request to its sleep guard",
        [MAILSLOT_BAD_SECRET] = "cannot open its wrapped key: that is damaged, or the secret wrong",
    };
    if (status == MAILSLOT_OK)
        return true;
    return fail("the signer %s (status %u)",
                status < COUNT_OF(reasons) ? reasons[status] : "refused the request", status);
}

static bool check_response(const struct signer *signer)
{
    const struct mailslot_response *response = &signer->response;
    GUARD(check_status(response->status));
    if (response->version != MAILSLOT_VERSION || response->count != signer->request.count)
        return fail("the signer's answer does not fit the request");
    return true;
}

/* NULL if the request is not counted. */
static struct sign_stats *request_stats(const struct signer *signer)
{
    return signer->request.operation == MAILSLOT_SIGN ? signer->stats : NULL;
}

static int64_t call_ns(const struct signer *signer)
{
    const struct backend *backend = signer->backend;
    return backend->call_ns ? backend->call_ns() : clock_ns() - signer->submitted_ns;
}

bool signer_submit(struct signer *signer, unsigned operation, uint32_t count)
{
    struct mailslot_request *request = &signer->request;
    request->sequence++;
    request->magic = MAILSLOT_MAGIC;
    request->version = MAILSLOT_VERSION;
    request->operation = (uint16_t)operation;
    request->count = count;
    struct sign_stats *stats = request_stats(signer);
    if (stats) {
        stats->requests++;
        signer->submitted_ns = signer->backend->call_ns ? 0 : clock_ns();
    }
    signer->ready = -1;
    signer->deadline = clock_ms() + SIGNER_DEADLINE_MS;
    if (!signer->backend->submit)
        return true;
    return signer->backend->submit(request, &signer->ready);
}

enum backend_progress signer_complete(struct signer *signer)
{
    enum backend_progress progress = signer->backend->complete(&signer->request, &signer->response);
    if (progress == BACKEND_PENDING) {
        if (clock_ms() < signer->deadline)
            return BACKEND_PENDING;
        fail("the %s backend did not answer within %d ms", signer->backend->name,
             SIGNER_DEADLINE_MS);
    }
    if (progress != BACKEND_DONE || !check_response(signer)) {
        signer_reset(signer);
        return BACKEND_FAILED;
    }
    struct sign_stats *stats = request_stats(signer);
    if (stats)
        sign_stats_record(stats, signer->response.count, call_ns(signer));
    return BACKEND_DONE;
}

int signer_timeout_ms(const struct signer *signer)
{
    int64_t left = signer->ready < 0 ? 0 : signer->deadline - clock_ms();
    return left > POLL_INTERVAL_MS ? (int)left : POLL_INTERVAL_MS;
}

bool signer_call_many(struct signer *signer, unsigned operation, uint32_t count)
{
    GUARD(signer_submit(signer, operation, count));
    for (;;) {
        enum backend_progress progress = signer_complete(signer);
        if (progress != BACKEND_PENDING)
            return progress == BACKEND_DONE;
        poll(&(struct pollfd){.fd = signer->ready, .events = POLLIN}, 1, signer_timeout_ms(signer));
    }
}

bool signer_call(struct signer *signer, unsigned operation, const uint8_t *digest)
{
    if (digest)
        memcpy(signer->request.digests[0], digest, MAILSLOT_DIGEST_SIZE);
    return signer_call_many(signer, operation, digest ? 1 : 0);
}

static bool learn_key(struct signer *signer)
{
    GUARD(signer_call(signer, MAILSLOT_INFO, NULL));
    signer->info = signer->response.info;
    GUARD(check_status(signer->info.key_status));
    GUARD(signer_call(signer, MAILSLOT_PUBLIC_KEY, NULL));
    memcpy(signer->public_key, signer->response.public_key, sizeof signer->public_key);
    return true;
}

static pthread_mutex_t signer_lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void)
{
    pthread_mutex_lock(&signer_lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&signer_lock);
}

/* Or a child could inherit it locked, by a thread that the child does not have. */
__attribute__((constructor)) static void keep_lock_across_forks(void)
{
    pthread_atfork(take_lock, release_lock, release_lock);
}

static void lock_signer(struct signer *signer)
{
    take_lock();
    /* On an inherited connection, one process could read another's answer. */
    if (signer->caller != getpid())
        signer_reset(signer);
    signer->caller = getpid();
}

bool signer_learn_key(struct signer *signer)
{
    lock_signer(signer);
    bool learned = learn_key(signer);
    release_lock();
    return learned;
}

bool signer_sign(struct signer *signer, const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                 uint8_t signature[MAILSLOT_SIGNATURE_SIZE])
{
    lock_signer(signer);
    bool done = signer_call(signer, MAILSLOT_SIGN, digest);
    if (done)
        memcpy(signature, signer->response.signatures[0], MAILSLOT_SIGNATURE_SIZE);
    release_lock();
    return done;
}

bool signer_connect(struct signer *signer, const char *mode, const struct backend_options *options)
{
    const struct backend *backend = backend_find(mode);
    GUARD(backend);
    if (backend->for_other_users && geteuid() != 0)
        backend = backend->for_other_users;
    GUARD(backend->open(options));
    *signer = (struct signer){.backend = backend};
    return true;
}

bool signer_open(struct signer *signer, const char *mode, const struct backend_options *options)
{
    GUARD(signer_connect(signer, mode, options));
    if (signer_learn_key(signer))
        return true;
    signer_close(signer);
    return false;
}

void signer_reset(struct signer *signer)
{
    if (signer->backend->reset)
        signer->backend->reset();
}

void signer_close(struct signer *signer)
{
    if (!signer->backend)
        return;
    signer_reset(signer);
    signer->backend->close();
    signer->backend = NULL;
}
