#include "keyd/clients.h"

#include "base/fail.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SIGNALS,
    LISTENER,
    FIRST_CLIENT,
};

enum {
    MAX_CLIENTS = 256,
    ACCEPT_PAUSE_MS = 50,
};

bool clients_answer(int client, key_handler *handle)
{
    struct mailslot_request request;
    struct mailslot_response response;
    if (recv(client, &request, sizeof request, MSG_TRUNC | MSG_DONTWAIT) != sizeof request)
        return false;
    handle(&request, &response);
    return send(client, &response, sizeof response, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof response;
}

bool clients_serve(int signals, int listener, int (*accept_client)(int listener),
                   key_handler *handle)
{
    struct pollfd watched[FIRST_CLIENT + MAX_CLIENTS] = {
        [SIGNALS] = {.fd = signals, .events = POLLIN},
        [LISTENER] = {.fd = listener, .events = POLLIN},
    };
    nfds_t count = FIRST_CLIENT;
    for (;;) {
        if (poll(watched, count, watched[LISTENER].events ? -1 : ACCEPT_PAUSE_MS) < 0) {
            if (errno == EINTR)
                continue;
            return fail_errno("cannot wait for clients");
        }
        if (watched[SIGNALS].revents || watched[LISTENER].revents & POLLHUP)
            return true;
        for (nfds_t i = count - 1; i >= FIRST_CLIENT; i--) {
            if (watched[i].revents && !clients_answer(watched[i].fd, handle)) {
                close(watched[i].fd);
                watched[i] = watched[--count];
            }
        }
        int client = watched[LISTENER].revents ? accept_client(listener) : -1;
        /* Out of descriptors, the listener stays readable, and the loop would spin. */
        watched[LISTENER].events = watched[LISTENER].revents && client < 0 ? 0 : POLLIN;
        if (client >= 0 && count == FIRST_CLIENT + MAX_CLIENTS)
            close(client);
        else if (client >= 0)
            watched[count++] = (struct pollfd){.fd = client, .events = POLLIN};
    }
}
