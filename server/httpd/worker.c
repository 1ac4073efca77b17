/* One process that accepts connections and runs their event loop. */
#include "base/clock.h"
#include "base/confine.h"
#include "base/fail.h"
#include "base/service.h"
#include "httpd/connection.h"
#include "httpd/limits.h"
#include "httpd/server.h"
#include "key/sign_queue.h"

#include <errno.h>
#include <event2/event_struct.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ACCEPT_PAUSE_MS = 50,
    OWN_DESCRIPTORS = 16,
};

struct worker {
    struct connections connections;
    struct chain *chain;
    unsigned capacity;
    struct event accepting;
    struct event pause;
    struct event stop;
};

/* Leaves descriptors for files, or a crowd of silent clients would earn everyone else a 503. */
static unsigned capacity(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files))
        return MAX_CONNECTIONS;
    rlim_t sockets = files.rlim_cur - files.rlim_cur / 8;
    if (sockets >= MAX_CONNECTIONS + OWN_DESCRIPTORS)
        return MAX_CONNECTIONS;
    return sockets > OWN_DESCRIPTORS ? (unsigned)sockets - OWN_DESCRIPTORS : 1;
}

/* New clients wait in the kernel's backlog, where another worker may take them. */
static void pause_accepting(struct worker *worker)
{
    struct timeval pause = clock_interval(ACCEPT_PAUSE_MS);
    event_del(&worker->accepting);
    evtimer_add(&worker->pause, &pause);
}

static void on_pause_over(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct worker *worker = argument;
    if (event_add(&worker->accepting, NULL))
        pause_accepting(worker);
}

/* One client a turn, which spreads a burst over the workers. */
static void on_client(evutil_socket_t listener, short what, void *argument)
{
    (void)what;
    struct worker *worker = argument;
    struct connections *connections = &worker->connections;
    if (connections->count >= worker->capacity && !connections_evict_one(connections)) {
        pause_accepting(worker);
        return;
    }
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        chain_refresh(worker->chain);
        connection_open(connections, fd);
        return;
    }
    if (errno == EAGAIN || errno == ECONNABORTED)
        return;
    if (errno == EMFILE && connections_evict_one(connections))
        return;
    pause_accepting(worker);
}

static void on_signal(evutil_socket_t signals, short what, void *argument)
{
    (void)what;
    struct worker *worker = argument;
    int received = service_take_signal(signals);
    if (received != SIGTERM && received != SIGINT)
        return;
    struct timeval grace = clock_interval(STOP_GRACE_MS);
    event_del(&worker->accepting);
    event_del(&worker->pause);
    event_del(&worker->stop);
    close(event_get_fd(&worker->accepting));
    event_base_loopexit(worker->connections.base, &grace);
    connections_drain(&worker->connections);
}

static bool confine(int listener)
{
    confine_allow_libraries();
    confine_allow_reading_files();
    CONFINE_ALLOW(SYSTEM_CALL(epoll_wait), SYSTEM_CALL(epoll_ctl), SYSTEM_CALL(shutdown),
                  SYSTEM_CALL(accept4, ARGUMENT_IS(0, listener)));
    return confine_system_calls();
}

bool worker_run(struct server *server, struct counters *counters)
{
    struct event_base *base = event_base_new();
    if (!base || !(event_base_get_features(base) & EV_FEATURE_ET))
        return fail("cannot start an event loop with epoll");
    GUARD(chain_subscribe(&server->chain));
    GUARD(sign_queue_attach(&server->signer, base, server->options.batch));
    server->signer.stats = &counters->signing;
    struct worker worker = {
        .connections = {.base = base,
                        .tls = server->tls,
                        .site = {.root = server->root, .counters = counters},
                        .timeout = {.tv_sec = server->options.timeout_seconds}},
        .chain = &server->chain,
        .capacity = capacity(),
    };
    GUARD(confine(server->listener));
    TAILQ_INIT(&worker.connections.all);
    event_assign(&worker.accepting, base, server->listener, EV_READ | EV_PERSIST, on_client,
                 &worker);
    event_assign(&worker.stop, base, server->signals, EV_READ | EV_PERSIST, on_signal, &worker);
    evtimer_assign(&worker.pause, base, on_pause_over, &worker);
    bool served = event_add(&worker.accepting, NULL) == 0 && event_add(&worker.stop, NULL) == 0 &&
                  event_base_dispatch(base) >= 0;
    sign_queue_detach(&server->signer);
    connections_close_all(&worker.connections);
    event_base_free(base);
    if (!served)
        return fail("the event loop failed");
    return true;
}
