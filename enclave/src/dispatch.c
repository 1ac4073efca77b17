/* Checks a request and runs its operation. */
#include <stddef.h>
#include <string.h>

#include <enclave/enclave.h>
#include <enclave/monitor.h>

#include "operation.h"

#define EACH OPERATION_DECLARE
ENCLAVE_OPERATIONS
#undef EACH

#define EACH(name) {&enclave_spec_##name, enclave_run_##name},
static const struct operation {
    const struct operation_spec *spec;
    enum mailslot_status (*run)(const struct mailslot_request *, struct mailslot_response *);
} operations[] = {ENCLAVE_OPERATIONS};

/* A search, so that no number from a caller is used as an index, even speculatively. */
static const struct operation *find_operation(uint16_t number)
{
    for (size_t i = 0; i < sizeof(operations) / sizeof(operations[0]); i++) {
        if (operations[i].spec->number == number)
            return &operations[i];
    }
    return NULL;
}

static enum mailslot_status dispatch(const struct mailslot_request *request,
                                     struct mailslot_response *response)
{
    if (request->magic != MAILSLOT_MAGIC)
        return MAILSLOT_BAD_MAGIC;
    if (request->version != MAILSLOT_VERSION)
        return MAILSLOT_BAD_VERSION;

    const struct operation *operation = find_operation(request->operation);
    if (!operation)
        return MAILSLOT_BAD_OPERATION;
    if (request->count < operation->spec->min_count || request->count > operation->spec->max_count)
        return MAILSLOT_BAD_COUNT;
#ifdef ENCLAVE_MONITOR
    const enum mailslot_status permit =
        request->operation == MAILSLOT_SIGN ? monitor_permit(request->count) : MAILSLOT_OK;
    if (permit != MAILSLOT_OK)
        return permit;
#endif
    return operation->run(request, response);
}

void enclave_handle(const struct mailslot_request *request, struct mailslot_response *response)
{
    memset(response, 0, sizeof(*response));
    response->version = MAILSLOT_VERSION;
    response->status = (uint16_t)dispatch(request, response);
    response->sequence = request->sequence;
}
