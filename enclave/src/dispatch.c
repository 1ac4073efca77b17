/* Checks a request and runs its operation. */
#include <stddef.h>
#include <string.h>

#include "key.h"
#include "p256.h"

static const uint8_t source_hash[MAILSLOT_HASH_SIZE] = {ENCLAVE_SOURCE_HASH_BYTES};

static enum mailslot_status run_nop(const struct mailslot_request *request,
                                    struct mailslot_response *response)
{
    (void)request;
    (void)response;
    return MAILSLOT_OK;
}

static enum mailslot_status run_info(const struct mailslot_request *request,
                                     struct mailslot_response *response)
{
    (void)request;
    memcpy(response->info.source_hash, source_hash, sizeof(source_hash));
    response->info.word_bits = enclave_p256_word_bits();
    response->info.max_digests = MAILSLOT_MAX_DIGESTS;
    enclave_key_describe(&response->info);
    return MAILSLOT_OK;
}

static enum mailslot_status run_public_key(const struct mailslot_request *request,
                                           struct mailslot_response *response)
{
    (void)request;
    return enclave_key_public(response->public_key);
}

static enum mailslot_status run_sign(const struct mailslot_request *request,
                                     struct mailslot_response *response)
{
    enum mailslot_status status =
        enclave_key_sign(request->count, request->digests, response->signatures);

    if (status == MAILSLOT_OK)
        response->count = request->count;
    return status;
}

static const struct operation {
    uint16_t number;
    uint32_t min_count;
    uint32_t max_count;
    enum mailslot_status (*run)(const struct mailslot_request *, struct mailslot_response *);
} operations[] = {
    {MAILSLOT_NOP, 0, 0, run_nop},
    {MAILSLOT_INFO, 0, 0, run_info},
    {MAILSLOT_PUBLIC_KEY, 0, 0, run_public_key},
    {MAILSLOT_SIGN, 1, MAILSLOT_MAX_DIGESTS, run_sign},
};

/* A search, so that no number from a caller is used as an index, even speculatively. */
static const struct operation *find_operation(uint16_t number)
{
    for (size_t i = 0; i < sizeof(operations) / sizeof(operations[0]); i++) {
        if (operations[i].number == number)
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
    if (request->count < operation->min_count || request->count > operation->max_count)
        return MAILSLOT_BAD_COUNT;
    return operation->run(request, response);
}

void enclave_handle(const struct mailslot_request *request, struct mailslot_response *response)
{
    memset(response, 0, sizeof(*response));
    response->version = MAILSLOT_VERSION;
    response->status = (uint16_t)dispatch(request, response);
    response->sequence = request->sequence;
}
