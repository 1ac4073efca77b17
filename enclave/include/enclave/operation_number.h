#ifndef ENCLAVE_OPERATION_NUMBER_H
#define ENCLAVE_OPERATION_NUMBER_H

#include <stdint.h>

/* Defines a symbol that is named for the number's value, however that is spelt. If two operations
 * have the number 128, the link fails with "multiple definition of enclave_operation_number_128".
 * OPERATION does this itself. A flavour does it for each number that it answers. */
#define CLAIM_OPERATION_NUMBER(name, number)                                                       \
    __attribute__((used)) static void claim_number_of_##name(void)                                 \
    {                                                                                              \
        __asm__(".globl enclave_operation_number_%c0\n"                                            \
                ".hidden enclave_operation_number_%c0\n"                                           \
                "enclave_operation_number_%c0:"                                                    \
                :                                                                                  \
                : "i"((int)(uint16_t)(number)));                                                   \
    }

#endif
