/* smmlab-tpm: the key daemon of modes tpm and sealed, and all else that the lab asks of a TPM. */
#include "base/fail.h"
#include "base/flags.h"
#include "base/service.h"
#include "base/text.h"
#include "tpm/attestation.h"
#include "tpm/extract.h"
#include "tpm/key.h"
#include "tpm/lasting_key.h"
#include "tpm/timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: smmlab-tpm serve-tpm|serve-sealed --key FILE --socket PATH "
                            "[--user NAME] [--group NAME]\n"
                            "       smmlab-tpm keygen tpm|sealed FILE\n"
                            "       smmlab-tpm time OPERATION MILLISECONDS\n"
                            "       smmlab-tpm quote NONCE | boot-log\n"
                            "       smmlab-tpm unseal FILE <PAD | store FILE | unstore\n"
                            "       smmlab-tpm derive PCR-DIGEST <PAD";

static const struct holder *find_holder(const char *mode)
{
    if (strcmp(mode, resident_holder.mode) == 0)
        return &resident_holder;
    if (strcmp(mode, sealed_holder.mode) == 0)
        return &sealed_holder;
    fail("the mode must be tpm or sealed, not '%s'", mode);
    return NULL;
}

static bool run_keygen(const char *mode, const char *path)
{
    const struct holder *holder = find_holder(mode);
    GUARD(holder);
    return key_generate(holder, path);
}

static bool run_time(const char *operation, const char *length)
{
    unsigned milliseconds = 0;
    GUARD(text_number("the time", length, 1, 60000, &milliseconds));
    return timing_print(operation, milliseconds);
}

static const struct command {
    const char *name;
    bool (*of_none)(void);
    bool (*of_one)(const char *first);
    bool (*of_two)(const char *first, const char *second);
} commands[] = {
    {"keygen", .of_two = run_keygen},
    {"time", .of_two = run_time},
    {"quote", .of_one = attestation_print},
    {"boot-log", .of_none = attestation_print_boot_log},
    {"unseal", .of_one = extract_unsealed},
    {"store", .of_one = extract_store},
    {"unstore", .of_none = extract_unstore},
    {"derive", .of_one = lasting_key_try},
    {0},
};

static bool run(int count, char **words)
{
    const struct command *command = commands;
    while (count && command->name && strcmp(command->name, words[0]) != 0)
        command++;
    if (command->of_none && count == 1)
        return chip_open() && command->of_none();
    if (command->of_one && count == 2)
        return chip_open() && command->of_one(words[1]);
    if (command->of_two && count == 3)
        return chip_open() && command->of_two(words[1], words[2]);
    if (count && words[0][0] == '-')
        return flags_parse(words, &(struct flag){0}, usage);
    return fail("expected a command and its operands\n%s", usage);
}

int main(int count, char **arguments)
{
    static const char serve[] = "serve-";
    if (count > 1 && strncmp(arguments[1], serve, strlen(serve)) == 0) {
        const struct holder *holder = find_holder(arguments[1] + strlen(serve));
        return holder ? key_serve(holder, arguments + 2, usage) : fail_report(EXIT_CANNOT_START);
    }
    bool done = service_forbid_dumps() && run(count - 1, arguments + 1) && text_flush_stdout();
    return done ? EXIT_SUCCESS : fail_report(EXIT_CANNOT_START);
}
