/* An operation is one file, op_NAME.c, which enclave.mk finds. */
#ifndef ENCLAVE_OPERATION_H
#define ENCLAVE_OPERATION_H

#include <enclave/mailslot.h>
#include <enclave/operation_number.h>

struct operation_spec {
    uint16_t number;
    uint32_t min_count;
    uint32_t max_count;
};

#define OPERATION_DECLARE(name)                                                                    \
    extern const struct operation_spec enclave_spec_##name;                                        \
    enum mailslot_status enclave_run_##name(const struct mailslot_request *request,                \
                                            struct mailslot_response *response);

/* Followed by its body, which has a checked `request` and a zeroed `response`. */
#define OPERATION(name, number, min_count, max_count)                                              \
    OPERATION_DECLARE(name)                                                                        \
    CLAIM_OPERATION_NUMBER(name, number)                                                           \
    const struct operation_spec enclave_spec_##name = {number, min_count, max_count};              \
    enum mailslot_status enclave_run_##name(                                                       \
        const struct mailslot_request *request __attribute__((unused)),                            \
        struct mailslot_response *response __attribute__((unused)))

#endif
