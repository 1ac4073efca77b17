#include "key/private_daemon.h"

#include "base/confine.h"
#include "base/fail.h"
#include "base/scope.h"
#include "base/unix_socket.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>

static int channel = -1;

static bool spawn(char *program, char *command, const char *user, int input)
{
    /* Started by root, it takes a user of its own, unless the server was told to stay root. */
    bool stays = user && strcmp(user, "root") == 0;
    char *words[] = {program,  command ? command : program, "--private",
                     "--user", stays ? "root" : "",         NULL};
    char **arguments = command ? words : words + 1;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t pid = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawnattr_init(&attributes);
    /* Out of reach of Ctrl-C, it can still sign while the server stops gracefully. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int error = posix_spawn(&pid, program, &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = error;
    if (error != 0)
        return fail_errno("cannot start %s", program);
    return true;
}

bool private_daemon_start(const char *name, const char *command, const char *user)
{
    char self[PATH_MAX] = "";
    char program[PATH_MAX + 16];
    int ends[2];
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return fail_errno("cannot start a private key daemon");
    SCOPED_FD ours = ends[0];
    SCOPED_FD theirs = ends[1];
    (void)snprintf(program, sizeof program, "%s/%s", dirname(self), name);
    GUARD(spawn(program, (char *)command, user, theirs));
    channel = scope_take_fd(&ours);
    CONFINE_ALLOW(SYSTEM_CALL(socketpair, ARGUMENT_IS(0, AF_UNIX)),
                  SYSTEM_CALL(sendmsg, ARGUMENT_IS(0, channel)));
    return true;
}

int private_daemon_connect(void)
{
    return unix_connect_passed(channel, SOCK_SEQPACKET);
}

void private_daemon_release(void)
{
    scope_close(&channel);
    channel = -1;
}
