/* Command lines made of `--name VALUE` or `--name=VALUE`. */
#ifndef BASE_FLAGS_H
#define BASE_FLAGS_H

#include <stdbool.h>

struct flag {
    const char *name;   /* without dashes, it takes the one word that is not a flag */
    const char **value; /* keeps its default if the flag is absent or empty */
    bool required;
};

/* `flags` ends with an empty entry. On --help this prints `usage` and exits. */
bool flags_parse(char **arguments, const struct flag *flags, const char *usage);

#endif
