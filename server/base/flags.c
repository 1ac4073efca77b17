#include "base/flags.h"

#include "base/fail.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct flag *find(const struct flag *flags, const char *name, size_t length)
{
    for (; flags->name; flags++)
        if (strlen(flags->name) == length && strncmp(flags->name, name, length) == 0)
            return flags;
    return NULL;
}

static bool take_operand(const struct flag *flags, const char *word)
{
    if (word[0] == '-' && word[1])
        return false;
    for (; flags->name; flags++) {
        if (flags->name[0] != '-' && !*flags->value) {
            *flags->value = word;
            return true;
        }
    }
    return false;
}

/* Not getopt_long: it takes abbreviations, which every new flag could break. */
bool flags_parse(char **arguments, const struct flag *flags, const char *usage)
{
    while (*arguments) {
        const char *word = *arguments++;
        if (strcmp(word, "--help") == 0) {
            puts(usage);
            exit(EXIT_SUCCESS);
        }
        if (take_operand(flags, word))
            continue;
        size_t length = strcspn(word, "=");
        const struct flag *flag = word[0] == '-' ? find(flags, word, length) : NULL;
        if (!flag)
            return fail("unknown argument '%s'\n%s", word, usage);
        const char *value = word[length] ? word + length + 1 : *arguments++;
        if (!value)
            return fail("%s needs a value\n%s", flag->name, usage);
        if (*value)
            *flag->value = value;
    }
    for (; flags->name; flags++)
        if (flags->required && !*flags->value)
            return fail("%s is required\n%s", flags->name, usage);
    return true;
}
