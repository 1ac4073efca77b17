/* The seccomp filter of every long-running process. Each part of a program names the system calls
 * that it will still need, and the process then gives up all others. */
#ifndef BASE_CONFINE_H
#define BASE_CONFINE_H

#include <seccomp.h>
#include <stdbool.h>
#include <stddef.h>

struct system_call {
    int number;
    struct scmp_arg_cmp only_if[2];
};

/* SYSTEM_CALL(read), or SYSTEM_CALL(read, ARGUMENT_IS(0, fd)). */
#define SYSTEM_CALL(name, ...) ((struct system_call){SCMP_SYS(name), {__VA_ARGS__}})
#define ARGUMENT_IS(index, value)                                                                  \
    ((struct scmp_arg_cmp){index, SCMP_CMP_EQ, (scmp_datum_t)(value), 0})
#define ARGUMENT_LACKS(index, bits)                                                                \
    ((struct scmp_arg_cmp){index, SCMP_CMP_MASKED_EQ, (scmp_datum_t)(bits), 0})

/* Only takes note of the calls. A child of fork() starts with its parent's notes. */
#define CONFINE_ALLOW(...)                                                                         \
    confine_allow((const struct system_call[]){__VA_ARGS__},                                       \
                  sizeof((const struct system_call[]){__VA_ARGS__}) / sizeof(struct system_call))
void confine_allow(const struct system_call *calls, size_t count);

/* What the C library and OpenSSL need for memory, locks, clocks and random numbers. */
void confine_allow_libraries(void);

/* To open and read files, but not to create or change one. */
void confine_allow_reading_files(void);

/* From here on the process can poll, use and close its connections, write to standard error, exit,
 * and do what was allowed. Any other system call kills it. */
bool confine_system_calls(void);

#endif
