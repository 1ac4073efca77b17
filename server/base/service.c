#include "base/service.h"

#include "base/fail.h"
#include "base/scope.h"
#include "base/unix_socket.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

static int notify = -1;

static bool switch_user(const char *user)
{
    const struct passwd *entry = getpwnam(user);
    if (!entry)
        return fail("there is no user '%s'", user);
    uid_t uid = entry->pw_uid;
    gid_t gid = entry->pw_gid;
    if (uid == getuid() && uid == geteuid())
        return true;
    if (initgroups(user, gid) || setresgid(gid, gid, gid) || setresuid(uid, uid, uid))
        return fail_errno("cannot become user '%s' (%s)", user,
                          geteuid() ? "start as root" : "see --user");
    return true;
}

bool service_forbid_dumps(void)
{
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) != 0 ||
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0)
        return fail_errno("cannot forbid core dumps");
    return true;
}

bool service_drop_privileges(const char *user, const char *instead_of_root)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    if (!user && (getuid() == 0 || geteuid() == 0))
        user = instead_of_root;
    if (user && !switch_user(user))
        return false;
    if (syscall(SYS_capset, &header, none) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        return fail_errno("cannot give up privileges");
    /* A change of user puts the dumpable flag back to the system's default. */
    return service_forbid_dumps();
}

const char *service_user(void)
{
    int error = errno;
    const struct passwd *entry = getpwuid(geteuid());
    errno = error;
    return entry ? entry->pw_name : "(unnamed)";
}

bool service_prepare_notify(void)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address;
    if (!path || !*path || notify >= 0)
        return true;
    GUARD(unix_address(path, &address));
    if (*path == '@')
        address.sun_path[0] = '\0';
    socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
    SCOPED_FD fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, length))
        return fail_errno("cannot report readiness to %s", path);
    notify = scope_take_fd(&fd);
    return true;
}

bool service_notify_ready(void)
{
    static const char ready[] = "READY=1";
    GUARD(service_prepare_notify());
    SCOPED_FD fd = scope_take_fd(&notify);
    if (fd >= 0 && send(fd, ready, strlen(ready), 0) <= 0)
        return fail_errno("cannot report readiness");
    return true;
}

int service_take_signal(int signals)
{
    struct signalfd_siginfo received;
    if (read(signals, &received, sizeof received) != sizeof received)
        return 0;
    return (int)received.ssi_signo;
}

int service_signals(int also)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGCHLD);
    if (also)
        sigaddset(&set, also);
    sigprocmask(SIG_BLOCK, &set, NULL);
    /* If a parent left SIGCHLD ignored, children would vanish unreported. */
    (void)signal(SIGCHLD, SIG_DFL);
    (void)signal(SIGPIPE, SIG_IGN);
    int fd = signalfd(-1, &set, SFD_CLOEXEC);
    if (fd < 0)
        fail_errno("cannot watch for signals");
    return fd;
}
