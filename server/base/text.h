#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define HEX_SIZE(bytes) (2 * (bytes) + 1)

void text_hex(char *text, const uint8_t *bytes, size_t size);

bool text_write_stdout(const void *bytes, size_t size);
bool text_flush_stdout(void);

/* Reads a decimal number within bounds. `what` names it in the failure. */
bool text_number(const char *what, const char *text, unsigned low, unsigned high, unsigned *number);

#endif
