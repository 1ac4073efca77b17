/* smmlab-httpd: serves static files over TLS, with the key wherever --mode puts it. */
#include "base/fail.h"
#include "base/service.h"
#include "base/unix_socket.h"
#include "httpd/listener.h"
#include "httpd/server.h"
#include "httpd/tls.h"

#include <err.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define USER_INSTEAD_OF_ROOT "nobody"

enum {
    DEFAULT_BATCH = 4,
    HEAP_SLACK = 4 << 20
};

static void tune_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Otherwise the heap shrinks and grows again with each connection. */
    mallopt(M_TRIM_THRESHOLD, HEAP_SLACK);
}

static bool open_signer(struct server *server)
{
    struct options *options = &server->options;
    GUARD(signer_open(&server->signer, options->mode, &options->backend));
    if (!options->batch)
        options->batch = server->signer.backend->batch_saves_nothing ? 1 : DEFAULT_BATCH;
    if (options->batch > server->signer.info.max_digests)
        return fail("--batch is %u, but this signer takes at most %u digests at once",
                    options->batch, server->signer.info.max_digests);
    return true;
}

static bool open_resources(struct server *server)
{
    const struct options *options = &server->options;
    server->root = open(options->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (server->root < 0) {
        fail_errno("cannot open the root %s", options->root);
        return false; /* clang-tidy cannot see that fail_errno() is always false */
    }
    server->tls = tls_context_create(options);
    GUARD(server->tls);
    GUARD(open_signer(server));
    GUARD(chain_open(&server->chain, server->tls, options->certificate, &server->signer));
    server->listener = listener_open(options->listen);
    if (server->listener < 0)
        return false;
    if (options->status) {
        server->status = unix_listen(options->status, SOCK_STREAM);
        if (server->status < 0)
            return false;
    }
    server->signals = service_signals(SIGHUP);
    server->counters = counters_create(options->workers);
    return server->signals >= 0 && server->counters;
}

/* Better to fail now than on the first client. Each worker then makes its own way to the key. */
static bool check_access(struct server *server)
{
    const struct options *options = &server->options;
    if (faccessat(server->root, ".", X_OK, 0))
        return fail_errno("user %s (see --user) cannot enter the root %s", service_user(),
                          options->root);
    if (options->certificate && access(options->certificate, R_OK))
        warn("SIGHUP will not reload %s, as user %s cannot read it", options->certificate,
             service_user());
    signer_reset(&server->signer);
    bool reached = signer_call(&server->signer, MAILSLOT_NOP, NULL);
    signer_reset(&server->signer);
    if (!reached)
        return fail("user %s (see --user) cannot reach the key: %s", service_user(),
                    fail_message());
    return true;
}

static bool start(struct server *server, char **arguments)
{
    GUARD(options_parse(arguments, &server->options));
    GUARD(service_forbid_dumps());
    GUARD(open_resources(server));
    GUARD(service_drop_privileges(server->options.backend.user, USER_INSTEAD_OF_ROOT));
    return check_access(server);
}

int main(int count, char **arguments)
{
    (void)count;
    static struct server server = {.status = -1};
    tune_process();
    bool ready = start(&server, arguments + 1);
    int status = ready ? supervisor_run(&server) : fail_report(EXIT_CANNOT_START);
    if (server.status >= 0)
        unlink(server.options.status);
    chain_close(&server.chain);
    SSL_CTX_free(server.tls);
    signer_close(&server.signer);
    return status;
}
