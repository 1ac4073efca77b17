#include "monitor/calls.h"

#include "base/fail.h"
#include "monitor/kernel_layout.h"

#include <string.h>

static bool call(struct signer *signer, enum monitor_operation operation, const void *argument,
                 size_t size)
{
    memcpy(signer->request.digests, argument, size);
    return signer_call(signer, operation, NULL);
}

bool monitor_slice(struct signer *signer, uint32_t pages, struct monitor_progress *progress)
{
    GUARD(call(signer, MONITOR_SLICE, &pages, sizeof pages));
    memcpy(progress, signer->response.signatures, sizeof *progress);
    return true;
}

bool monitor_verdict(struct signer *signer, const uint8_t *nonce, struct monitor_verdict *verdict)
{
    GUARD(call(signer, MONITOR_VERDICT, nonce, MONITOR_NONCE_SIZE));
    memcpy(verdict, signer->response.signatures, sizeof *verdict);
    return true;
}

bool monitor_open(struct signer *signer)
{
    GUARD(signer_connect(signer, "smm", &(struct backend_options){0}));
    if (monitor_slice(signer, 0, &(struct monitor_progress){0}))
        return true;
    if (signer->response.status == MAILSLOT_BAD_OPERATION)
        return fail("this firmware has no integrity monitor, or this user is not root");
    return false;
}

bool monitor_enrol(struct signer *signer, uint32_t slice)
{
    struct monitor_progress progress;
    struct monitor_kernel kernel;
    GUARD(monitor_slice(signer, 0, &progress));
    if (progress.state == MONITOR_UNENROLLED) {
        GUARD(kernel_layout_read(&kernel));
        GUARD(call(signer, MONITOR_ENROL, &kernel, sizeof kernel));
    }
    while (progress.state != MONITOR_WATCHING)
        GUARD(monitor_slice(signer, slice, &progress));
    return true;
}
