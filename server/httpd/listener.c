#include "httpd/listener.h"

#include "base/fail.h"
#include "base/scope.h"
#include "base/text.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>

static bool resolve(const char *text, struct addrinfo **found)
{
    const char *colon = strrchr(text, ':');
    char host[NI_MAXHOST];
    unsigned port = 0;
    if (!colon || colon == text)
        return fail("--listen must be ADDR:PORT, not '%s'", text);
    GUARD(text_number("the port", colon + 1, 0, UINT16_MAX, &port));
    int length = (int)(colon - text);
    if (text[0] == '[' && colon[-1] == ']')
        (void)snprintf(host, sizeof host, "%.*s", length - 2, text + 1);
    else
        (void)snprintf(host, sizeof host, "%.*s", length, text);
    int error = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    if (error != 0)
        return fail("cannot listen on %s: %s", text, gai_strerror(error));
    return true;
}

static bool enable(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

/* Connections inherit TCP_NODELAY, which saves each a system call. TCP_DEFER_ACCEPT saves a
 * wake-up: a client is announced with its hello, or after a second of silence. */
static bool listen_on(int fd, const struct addrinfo *address)
{
    GUARD(enable(fd, SOL_SOCKET, SO_REUSEADDR));
    GUARD(enable(fd, IPPROTO_TCP, TCP_NODELAY));
    GUARD(enable(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT));
    GUARD(bind(fd, address->ai_addr, address->ai_addrlen) == 0);
    return listen(fd, SOMAXCONN) == 0;
}

int listener_open(const char *text)
{
    struct addrinfo *address = NULL;
    if (!resolve(text, &address) || !address)
        return -1;
    SCOPED_FD fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool listening = fd >= 0 && listen_on(fd, address);
    if (!listening)
        fail_errno("cannot listen on %s", text);
    freeaddrinfo(address);
    return listening ? scope_take_fd(&fd) : -1;
}

bool listener_announce(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if (getsockname(listener, (struct sockaddr *)&address, &size) ||
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV))
        return fail_errno("cannot read the listening address");
    bool bracket = address.ss_family == AF_INET6;
    printf("listening on %s%s%s:%s\n", bracket ? "[" : "", host, bracket ? "]" : "", port);
    if (fflush(stdout) != 0)
        return fail_errno("cannot print the listening address");
    return true;
}
