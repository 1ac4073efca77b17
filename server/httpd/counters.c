#include "httpd/counters.h"

#include "base/fail.h"
#include "key/signer_identity.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const names[COUNTER_KINDS] = {
    [COUNT_CONNECTIONS] = "connections",
    [COUNT_HANDSHAKES_FULL] = "handshakes_full",
    [COUNT_HANDSHAKES_RESUMED] = "handshakes_resumed",
    [COUNT_HANDSHAKES_FAILED] = "handshakes_failed",
    [COUNT_REQUESTS] = "requests",
    [COUNT_REQUESTS_HTTP1] = "requests_http1",
    [COUNT_REQUESTS_HTTP2] = "requests_http2",
    [COUNT_RESPONSES_2XX] = "responses_2xx",
    [COUNT_BODY_BYTES] = "body_bytes",
    [COUNT_RELOADS] = "reloads",
    [COUNT_RELOADS_FAILED] = "reloads_failed",
};

struct counters *counters_create(unsigned workers)
{
    void *shared = mmap(NULL, workers * sizeof(struct counters), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared != MAP_FAILED)
        return shared;
    fail_errno("cannot map the counters");
    return NULL;
}

void counters_print(FILE *stream, const struct counters *counters, const pid_t *pids,
                    const struct options *options, const struct signer *signer)
{
    unsigned workers = options->workers;
    (void)fprintf(stream, "{\"mode\": \"%s\", \"pid\": %d, \"worker_pids\": [",
                  signer->backend->name, getpid());
    for (unsigned i = 0; i < workers; i++)
        (void)fprintf(stream, "%s%d", i ? ", " : "", pids[i]);
    (void)fputs("]", stream);
    for (int kind = 0; kind < COUNTER_KINDS; kind++) {
        uint64_t sum = 0;
        for (unsigned i = 0; i < workers; i++)
            sum += counters[i].of[kind];
        (void)fprintf(stream, ", \"%s\": %" PRIu64, names[kind], sum);
    }
    struct sign_stats signing = {0};
    for (unsigned i = 0; i < workers; i++)
        sign_stats_add(&signing, &counters[i].signing);
    sign_stats_print(stream, &signing);
    (void)fprintf(stream, ", \"batch_limit\": %u", options->batch);
    struct identity identity = identity_of(signer);
    (void)fprintf(stream,
                  ", \"signer_hash\": %s, \"signer_word_bits\": %s, \"built_signer_hash\": \"%s\""
                  ", \"openssl\": \"%s\"}\n",
                  identity.hash, identity.word_bits, BUILT_SIGNER_HASH,
                  OpenSSL_version(OPENSSL_VERSION_STRING));
}
