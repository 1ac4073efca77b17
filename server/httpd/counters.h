/* What each worker has done, in memory that the supervisor shares. */
#ifndef HTTPD_COUNTERS_H
#define HTTPD_COUNTERS_H

#include "httpd/options.h"
#include "key/signer.h"

#include <stdio.h>
#include <sys/types.h>

enum counter {
    COUNT_CONNECTIONS,
    COUNT_HANDSHAKES_FULL,
    COUNT_HANDSHAKES_RESUMED,
    COUNT_HANDSHAKES_FAILED,
    COUNT_REQUESTS,
    COUNT_REQUESTS_HTTP1,
    COUNT_REQUESTS_HTTP2,
    COUNT_RESPONSES_2XX,
    COUNT_BODY_BYTES,
    COUNT_RELOADS,
    COUNT_RELOADS_FAILED,
    COUNTER_KINDS,
};

/* Each is raised before the client can see its effect. No two workers share a cache line. */
struct counters {
    _Alignas(64) _Atomic uint64_t of[COUNTER_KINDS];
    struct sign_stats signing;
};

struct counters *counters_create(unsigned workers);

void counters_print(FILE *stream, const struct counters *counters, const pid_t *pids,
                    const struct options *options, const struct signer *signer);

#endif
