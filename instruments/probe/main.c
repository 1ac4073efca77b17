/* smmlab-probe: reads memory for the audit. It is never told a key, and searches for none. */
#include "base/fail.h"
#include "base/text.h"
#include "probe/dump.h"
#include "probe/probe.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: smmlab-probe process PID\n"
                            "       smmlab-probe ram|physical|smram (ADDRESS SIZE)...\n"
                            "       smmlab-probe digests ADDRESS SIZE <SALT\n"
                            "       smmlab-probe word ADDRESS\n"
                            "       smmlab-probe msr NUMBER\n"
                            "       smmlab-probe reopen\n"
                            "       smmlab-probe masked FILE <PAD";

static const struct command {
    const char *name;
    bool (*plain)(void);
    bool (*of_path)(const char *path);
    bool (*of_number)(uint64_t number);
    bool (*of_range)(uint64_t address, uint64_t size);
} commands[] = {
    {"process", .of_number = process_dump},
    {"ram", .of_range = kcore_dump},
    {"digests", .of_range = kcore_dump_digests},
    {"physical", .of_range = physical_dump},
    {"smram", .of_range = smram_dump},
    {"word", .of_number = physical_print_word},
    {"msr", .of_number = msr_print},
    {"reopen", .plain = smram_print_attempt},
    {"masked", .of_path = masked_print},
    {0},
};

static bool parse_number(const char *text, uint64_t *number)
{
    char *end = NULL;
    *number = strtoull(text, &end, 0);
    if (!isdigit((unsigned char)*text) || *end || *number > INT64_MAX)
        return fail("'%s' is not a number below 2^63", text);
    return true;
}

static bool parse_pages(const char *text, uint64_t *number)
{
    GUARD(parse_number(text, number));
    if (*number % PAGE_BYTES != 0)
        return fail("%s is not a multiple of %d", text, PAGE_BYTES);
    return true;
}

static bool run_on_ranges(const struct command *command, int count, char **operands)
{
    for (int i = 0; i < count; i += 2) {
        uint64_t address = 0, size = 0;
        GUARD(parse_pages(operands[i], &address));
        GUARD(parse_pages(operands[i + 1], &size));
        GUARD(command->of_range(address, size));
    }
    return true;
}

static bool run(const char *name, int count, char **operands)
{
    const struct command *command = commands;
    while (command->name && strcmp(command->name, name) != 0)
        command++;
    uint64_t number = 0;
    if (command->plain && count == 0)
        return command->plain();
    if (command->of_path && count == 1)
        return command->of_path(operands[0]);
    if (command->of_number && count == 1)
        return parse_number(operands[0], &number) && command->of_number(number);
    if (command->of_range && count > 0 && count % 2 == 0)
        return run_on_ranges(command, count, operands);
    return fail("expected a command and its operands\n%s", usage);
}

int main(int count, char **arguments)
{
    bool done = run(count > 1 ? arguments[1] : "", count - 2, arguments + 2) && text_flush_stdout();
    return done ? EXIT_SUCCESS : fail_report(EXIT_CANNOT_START);
}
