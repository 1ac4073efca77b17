#include "modes/smm/caller.h"

#include "base/clock.h"
#include "base/fail.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>

/* The SMI may arrive some instructions after the write to the port. */
enum {
    SPINS_AFTER_SMI = 2000
};

/* A POSIX lock belongs to a process: it keeps apart workers that inherited one descriptor, and
 * ends with its holder. */
static int set_lock(const struct caller *caller, short type)
{
    return fcntl(caller->lock, F_SETLK, &(struct flock){.l_type = type, .l_whence = SEEK_SET});
}

static uint32_t load(const uint32_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static void post(struct caller *caller, const struct mailslot_request *request)
{
    struct mailslot *slot = caller->slot;
    /* A killed caller's request may still be answered, so its number is never used again. */
    caller->sequence = load(&slot->request.sequence) + 1;
    if (caller->sequence == load(&slot->response.sequence))
        caller->sequence++;
    size_t start = offsetof(struct mailslot_request, magic);
    memcpy((char *)&slot->request + start, (const char *)request + start, sizeof *request - start);
    __atomic_store_n(&slot->request.sequence, caller->sequence, __ATOMIC_SEQ_CST);
    caller->posted = true;
}

static bool answered(const struct caller *caller)
{
    return load(&caller->slot->response.sequence) == caller->sequence;
}

static void raise_and_spin(struct caller *caller)
{
    caller->raised_ns = clock_ns();
    caller->raise_smi();
    for (int spin = 0; spin < SPINS_AFTER_SMI && !answered(caller); spin++)
        __builtin_ia32_pause();
    caller->waiting_since_ms = clock_ms();
}

enum backend_progress caller_advance(struct caller *caller, const struct mailslot_request *request,
                                     struct mailslot_response *response)
{
    if (!caller->posted) {
        if (!caller->locked && set_lock(caller, F_WRLCK)) {
            if (errno == EAGAIN || errno == EACCES)
                return BACKEND_PENDING;
            fail_errno("cannot lock the mailslot");
            return BACKEND_FAILED;
        }
        caller->locked = true;
        post(caller, request);
        raise_and_spin(caller);
    } else if (!answered(caller) &&
               clock_ms() - caller->waiting_since_ms >= CALLER_RAISE_AGAIN_MS) {
        /* A CPU that finds the handler busy returns without running it. */
        raise_and_spin(caller);
    }
    if (!answered(caller))
        return BACKEND_PENDING;
    caller->smi_ns = clock_ns() - caller->raised_ns;
    *response = caller->slot->response;
    caller_release(caller);
    return BACKEND_DONE;
}

void caller_release(struct caller *caller)
{
    if (caller->locked && !caller->keeps_lock) {
        set_lock(caller, F_UNLCK);
        caller->locked = false;
    }
    caller->posted = false;
}
