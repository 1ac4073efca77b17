/* The first process. It restarts nothing, since that would hide a crash from a benchmark. */
#include "base/confine.h"
#include "base/fail.h"
#include "base/scope.h"
#include "base/service.h"
#include "httpd/limits.h"
#include "httpd/listener.h"
#include "httpd/server.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct supervisor {
    struct server *server;
    pid_t workers[MAX_WORKERS]; /* zero once ended */
    unsigned running;
    bool stopping;
    int exit_status;
};

static _Noreturn void become_worker(struct server *server, unsigned index, pid_t parent)
{
    scope_close(&server->status);
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent)
        exit(EXIT_PROBLEM);
    bool served = worker_run(server, &server->counters[index]);
    signer_close(&server->signer);
    exit(served ? EXIT_SUCCESS : fail_report(EXIT_PROBLEM));
}

static bool start_workers(struct supervisor *supervisor)
{
    pid_t self = getpid();
    while (supervisor->running < supervisor->server->options.workers) {
        pid_t pid = fork();
        if (pid < 0)
            return fail_errno("cannot start a worker");
        if (pid == 0)
            become_worker(supervisor->server, supervisor->running, self);
        supervisor->workers[supervisor->running++] = pid;
    }
    return true;
}

static void stop(struct supervisor *supervisor, int exit_status)
{
    if (supervisor->exit_status == EXIT_SUCCESS)
        supervisor->exit_status = exit_status;
    supervisor->stopping = true;
    for (unsigned i = 0; i < MAX_WORKERS; i++)
        if (supervisor->workers[i])
            kill(supervisor->workers[i], SIGTERM);
}

static bool forget_worker(struct supervisor *supervisor, pid_t pid)
{
    for (unsigned i = 0; i < MAX_WORKERS; i++) {
        if (supervisor->workers[i] == pid) {
            supervisor->workers[i] = 0;
            supervisor->running--;
            return true;
        }
    }
    return false;
}

static void reap(struct supervisor *supervisor)
{
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        const char *role = forget_worker(supervisor, pid) ? "worker" : "child process";
        if (status == 0 && supervisor->stopping)
            continue;
        if (WIFSIGNALED(status))
            warnx("%s %d died: %s", role, pid, strsignal(WTERMSIG(status)));
        else
            warnx("%s %d ended with status %d", role, pid, WEXITSTATUS(status));
        stop(supervisor, EXIT_PROBLEM);
    }
}

static void reload(struct server *server)
{
    bool reloaded = chain_reload(&server->chain);
    if (reloaded)
        warnx("reloaded the certificate %s", server->chain.path);
    else
        warnx("keeping the old certificate: %s", fail_message());
    server->counters->of[reloaded ? COUNT_RELOADS : COUNT_RELOADS_FAILED]++;
}

static void take_signal(struct supervisor *supervisor)
{
    int received = service_take_signal(supervisor->server->signals);
    if (received == SIGCHLD)
        reap(supervisor);
    else if (received == SIGHUP)
        reload(supervisor->server);
    else if (received)
        stop(supervisor, EXIT_SUCCESS);
}

/* The text is far smaller than a socket's buffer, so a client that never reads holds nothing up. */
static void report_counters(const struct supervisor *supervisor)
{
    const struct server *server = supervisor->server;
    SCOPED_FD client = accept4(server->status, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    FILE *stream = client < 0 ? NULL : fdopen(client, "w");
    if (!stream)
        return;
    scope_take_fd(&client);
    counters_print(stream, server->counters, supervisor->workers, &server->options,
                   &server->signer);
    (void)fclose(stream);
}

static bool confine(const struct server *server)
{
    confine_allow_libraries();
    confine_allow_reading_files();
    CONFINE_ALLOW(SYSTEM_CALL(wait4), SYSTEM_CALL(kill, ARGUMENT_IS(1, SIGTERM)));
    if (server->status >= 0)
        CONFINE_ALLOW(SYSTEM_CALL(accept4, ARGUMENT_IS(0, server->status)),
                      SYSTEM_CALL(fcntl, ARGUMENT_IS(1, F_GETFL)), SYSTEM_CALL(write),
                      SYSTEM_CALL(unlink));
    return confine_system_calls();
}

static bool start(struct supervisor *supervisor)
{
    GUARD(start_workers(supervisor));
    GUARD(listener_announce(supervisor->server->listener));
    GUARD(service_prepare_notify());
    GUARD(confine(supervisor->server));
    return service_notify_ready();
}

int supervisor_run(struct server *server)
{
    struct supervisor supervisor = {.server = server};
    if (!start(&supervisor))
        stop(&supervisor, fail_report(EXIT_CANNOT_START));
    close(server->listener);
    while (supervisor.running) {
        struct pollfd watched[] = {{.fd = server->signals, .events = POLLIN},
                                   {.fd = server->status, .events = POLLIN}};
        if (poll(watched, 2, -1) < 0)
            continue;
        if (watched[0].revents)
            take_signal(&supervisor);
        if (watched[1].revents)
            report_counters(&supervisor);
    }
    return supervisor.exit_status;
}
