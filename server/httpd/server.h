/* What is opened once, with privileges, and then inherited by every worker. */
#ifndef HTTPD_SERVER_H
#define HTTPD_SERVER_H

#include "httpd/certificate_chain.h"
#include "httpd/counters.h"
#include "httpd/options.h"

struct server {
    struct options options;
    struct signer signer;
    SSL_CTX *tls;
    struct chain chain;
    struct counters *counters; /* one for each worker */
    int root;
    int listener;
    int status;  /* or -1 */
    int signals; /* gives each process its own */
};

/* Starts the workers, answers on the status socket until they end, and returns the exit status. */
int supervisor_run(struct server *server);

/* Serves until it is told to stop. */
bool worker_run(struct server *server, struct counters *counters);

#endif
