/* The calling side of the mailslot: take the lock, post a request, raise SMIs until it is answered.
 */
#ifndef MODES_SMM_CALLER_H
#define MODES_SMM_CALLER_H

#include "key/backend.h"

enum {
    CALLER_RAISE_AGAIN_MS = 10
};

struct caller {
    struct mailslot *slot;
    int lock; /* a file that every caller on the machine has open */
    void (*raise_smi)(void);
    bool keeps_lock; /* between requests too */

    bool locked;
    bool posted;
    uint32_t sequence;
    int64_t raised_ns; /* just before the latest SMI */
    int64_t waiting_since_ms;
    int64_t smi_ns; /* from there until the answer was seen */
};

/* Call again with the same request for as long as this returns BACKEND_PENDING. */
enum backend_progress caller_advance(struct caller *caller, const struct mailslot_request *request,
                                     struct mailslot_response *response);

void caller_release(struct caller *caller);

#endif
