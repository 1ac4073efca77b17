#include "keyd/daemon.h"

#include "base/confine.h"
#include "base/fail.h"
#include "base/flags.h"
#include "base/service.h"
#include "base/unix_socket.h"
#include "keyd/locked_memory.h"

#include <enclave/enclave.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Not the server's, which is "nobody". */
#define USER_INSTEAD_OF_ROOT "daemon"

static const struct daemon *self;

bool daemon_confine(int listener)
{
    CONFINE_ALLOW(SYSTEM_CALL(accept4, ARGUMENT_IS(0, listener)),
                  SYSTEM_CALL(recvmsg, ARGUMENT_IS(0, listener)));
    return confine_system_calls();
}

static bool prepare_to_serve(const char *user, int listener)
{
    GUARD(service_prepare_notify());
    GUARD(service_drop_privileges(user, USER_INSTEAD_OF_ROOT));
    GUARD(daemon_confine(listener));
    return service_notify_ready();
}

static _Noreturn void serve(const char *user, int signals, int listener,
                            int (*accept_client)(int listener))
{
    int status = EXIT_SUCCESS;
    if (!prepare_to_serve(user, listener))
        status = fail_report(EXIT_CANNOT_START);
    else if (!clients_serve(signals, listener, accept_client, self->handle))
        status = fail_report(EXIT_PROBLEM);
    enclave_wipe_key();
    /* A filter lets it neither run exit handlers nor remove its socket. */
    _exit(status);
}

static bool load_key(const char *path)
{
    GUARD(service_forbid_dumps());
    GUARD(lock_memory());
    return self->load(path);
}

static int accept_from_socket(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}

static bool give_to_group(const char *path, const char *name)
{
    if (!name)
        return true;
    const struct group *group = getgrnam(name);
    if (!group)
        return fail("there is no group '%s'", name);
    if (lchown(path, (uid_t)-1, group->gr_gid) != 0)
        return fail_errno("cannot give %s to group '%s'", path, name);
    return true;
}

static int run_public(char **arguments, int signals)
{
    const char *key = NULL;
    const char *path = NULL;
    const char *user = NULL;
    const char *group = NULL;
    const struct flag flags[] = {{"--key", &key, !self->has_one_key},
                                 {"--socket", &path, true},
                                 {"--user", &user, false},
                                 {"--group", &group, false},
                                 {0}};
    if (!flags_parse(arguments, flags, self->usage) || !load_key(key))
        return fail_report(EXIT_CANNOT_START);
    int listener = unix_listen(path, SOCK_SEQPACKET);
    if (listener < 0 || !give_to_group(path, group))
        return fail_report(EXIT_CANNOT_START);
    serve(user, signals, listener, accept_from_socket);
}

/* For key/private_daemon.c alone: connections are passed in on standard input. */
static int run_private(char **arguments, int signals)
{
    const char *user = NULL;
    const struct flag flags[] = {{"--user", &user, false}, {0}};
    if (!flags_parse(arguments, flags, self->usage) || !load_key(NULL))
        return fail_report(EXIT_CANNOT_START);
    /* Readiness is the server's to report. */
    unsetenv("NOTIFY_SOCKET");
    serve(user, signals, STDIN_FILENO, unix_accept_passed);
}

int daemon_run(const struct daemon *daemon, char **arguments)
{
    self = daemon;
    int signals = service_signals(0);
    if (signals < 0)
        return fail_report(EXIT_CANNOT_START);
    if (arguments[0] && strcmp(arguments[0], "--private") == 0)
        return run_private(arguments + 1, signals);
    return run_public(arguments, signals);
}
