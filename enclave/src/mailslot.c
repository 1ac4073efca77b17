/* The only code that touches the shared page. Other CPUs keep running while it does. */
#include <stddef.h>
#include <string.h>

#include <enclave/enclave.h>

#define RESPONSE_BODY offsetof(struct mailslot_response, version)

void enclave_serve(struct mailslot *slot)
{
    uint32_t sequence = __atomic_load_n(&slot->request.sequence, __ATOMIC_ACQUIRE);
    if (sequence == __atomic_load_n(&slot->response.sequence, __ATOMIC_RELAXED))
        return;

    struct mailslot_request request;
    memcpy(&request, &slot->request, sizeof(request));
    /* The compiler must not read the page again in place of the copy. */
    __asm__ volatile("" : : "r"(&request) : "memory");

    struct mailslot_response response;
    enclave_handle(&request, &response);

    memcpy((uint8_t *)&slot->response + RESPONSE_BODY, (uint8_t *)&response + RESPONSE_BODY,
           sizeof(response) - RESPONSE_BODY);
    __atomic_store_n(&slot->response.sequence, sequence, __ATOMIC_RELEASE);
}
