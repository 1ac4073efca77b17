/* The one error convention: a function that fails records why, and returns false, NULL or -1. */
#ifndef BASE_FAIL_H
#define BASE_FAIL_H

#include <stdbool.h>

enum {
    EXIT_PROBLEM = 1,
    EXIT_CANNOT_START = 2,
};

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Each returns false. The last two add errno's or OpenSSL's reason to the message. */
PRINTF_LIKE bool fail(const char *format, ...);
PRINTF_LIKE bool fail_errno(const char *format, ...);
PRINTF_LIKE bool fail_openssl(const char *format, ...);

/* Returns false from the calling function if the call failed. It records no reason itself. */
#define GUARD(call)                                                                                \
    do {                                                                                           \
        if (!(call))                                                                               \
            return false;                                                                          \
    } while (0)

const char *fail_message(void);

/* Prints the last failure on standard error and hands back the exit status. */
int fail_report(int status);

#endif
