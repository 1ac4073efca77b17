#include "base/text.h"

#include "base/fail.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

void text_hex(char *text, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        *text++ = digits[bytes[i] >> 4];
        *text++ = digits[bytes[i] & 15];
    }
    *text = '\0';
}

bool text_write_stdout(const void *bytes, size_t size)
{
    if (fwrite(bytes, 1, size, stdout) != size)
        return fail_errno("cannot print");
    return true;
}

bool text_flush_stdout(void)
{
    if (fflush(stdout) != 0)
        return fail_errno("cannot print");
    return true;
}

bool text_number(const char *what, const char *text, unsigned low, unsigned high, unsigned *number)
{
    char *end = NULL;
    unsigned long value = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value < low || value > high)
        return fail("%s must be a number from %u to %u, not '%s'", what, low, high, text);
    *number = (unsigned)value;
    return true;
}
