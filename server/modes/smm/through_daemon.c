#include "modes/smm/through_daemon.h"

#include "base/fail.h"
#include "key/daemon_client.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define SOCKET "/run/smmlab-signd/key.sock"

static bool through_daemon_open(const struct backend_options *options)
{
    if (options->alone)
        return fail("only root can have the mailslot to itself");
    if (faccessat(AT_FDCWD, SOCKET, W_OK, AT_EACCESS) == 0)
        return daemon_client_open(NULL, NULL, &(struct backend_options){.key = SOCKET});
    if (errno == EACCES)
        return fail("mode smm is for root, and for the group of " SOCKET);
    return fail("mode smm must start as root, as this host has no server_sign_group");
}

const struct backend smm_through_daemon = {
    .name = "smm", .uses_enclave = true, .open = through_daemon_open, DAEMON_CLIENT};
