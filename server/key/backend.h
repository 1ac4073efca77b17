/* A mode: one way to bring a mailslot request to a key. Each lives in modes/NAME/. */
#ifndef KEY_BACKEND_H
#define KEY_BACKEND_H

#include <enclave/mailslot.h>
#include <stdbool.h>

struct backend_options {
    const char *key;  /* --key, or NULL */
    const char *user; /* whom the process will become, or NULL */
    bool alone;       /* keep other callers out until closed, where the backend has a lock */
};

enum backend_progress {
    BACKEND_DONE,
    BACKEND_PENDING,
    BACKEND_FAILED,
};

/* A process opens a backend once, and it has one request under way at most. No call may block. */
struct backend {
    const char *name;
    bool uses_enclave;
    bool has_one_key;         /* so --key means nothing to it */
    bool batch_saves_nothing; /* so a handshake is better off not waiting for others */

    /* Takes this one's place in a process that is not root's. Optional. */
    const struct backend *for_other_users;

    /* Runs before privileges are dropped. If the other members make system calls that a worker
     * does not, it names them with CONFINE_ALLOW, of base/confine.h. */
    bool (*open)(const struct backend_options *options);

    /* Starts a request, which stays valid until it ends. Optional. It may set `*ready` to a
     * descriptor that becomes readable when `complete` is worth calling; otherwise that is polled.
     */
    bool (*submit)(const struct mailslot_request *request, int *ready);

    enum backend_progress (*complete)(const struct mailslot_request *request,
                                      struct mailslot_response *response);

    /* How long the request that has just ended took, without any wait for a turn. Optional. */
    int64_t (*call_ns)(void);

    /* Gives up any request, and whatever must not be shared across a fork. Optional. */
    void (*reset)(void);

    void (*close)(void);
};

/* The linker gathers the modes, so that there is no list to edit. */
#define BACKEND_REGISTER(definition)                                                               \
    static const struct backend *const registered __attribute__((used, section("backends"))) =     \
        &(definition)

const struct backend *backend_find(const char *name);

#endif
