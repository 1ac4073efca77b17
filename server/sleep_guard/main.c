/* smmlab-sleep: carries one of the controller's messages to the sleep guard or to the TPM. It
 * understands neither, and sees no secret. It prints the answer, and the time that it took. */
#include "base/clock.h"
#include "base/fail.h"
#include "base/flags.h"
#include "base/text.h"
#include "key/signer.h"

#include <enclave/sleep_guard.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_MESSAGE = 4096,
    /* The caller keeps it open, as a TPM's sessions end with the descriptor. */
    TPM_DESCRIPTOR = 7,
};

static const char usage[] = "usage: smmlab-sleep guard HEX\n"
                            "       smmlab-sleep tpm HEX 7<>/dev/tpmrm0";

static uint8_t message[LARGEST_MESSAGE];
static size_t message_size;

/* Without OpenSSL, which takes longer to load than the rest takes to run. */
static bool read_message(const char *text, size_t room)
{
    const size_t digits = strlen(text);
    if (digits % 2 || digits > 2 * room || strspn(text, "0123456789abcdef") != digits)
        return fail("the message must be up to %zu bytes in lower-case hexadecimal", room);
    message_size = digits / 2;
    for (size_t i = 0; i < message_size; i++)
        message[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return true;
}

static bool print_answer(const void *bytes, size_t size, int64_t began_ns)
{
    static char hex[HEX_SIZE(LARGEST_MESSAGE)];
    const int64_t nanoseconds = clock_ns() - began_ns;
    text_hex(hex, bytes, size);
    printf("{\"answer\": \"%s\", \"nanoseconds\": %" PRId64 "}\n", hex, nanoseconds);
    return true;
}

static bool ask_guard(const char *text)
{
    static struct signer signer;
    GUARD(read_message(text, sizeof(struct guard_request)));
    GUARD(signer_connect(&signer, "smm", &(struct backend_options){0}));
    memcpy(signer.request.digests, message, message_size);
    const int64_t began_ns = clock_ns();
    if (signer_call(&signer, SLEEP_GUARD_OPERATION, NULL))
        return print_answer(signer.response.signatures, sizeof(struct guard_status), began_ns);
    if (signer.response.status == MAILSLOT_BAD_OPERATION)
        return fail("this firmware has no sleep guard, or this user is not root");
    return false;
}

static bool ask_tpm(const char *text)
{
    GUARD(read_message(text, sizeof message));
    const int64_t began_ns = clock_ns();
    if (write(TPM_DESCRIPTOR, message, message_size) != (ssize_t)message_size)
        return fail_errno("cannot write to the TPM");
    const ssize_t size = read(TPM_DESCRIPTOR, message, sizeof message);
    if (size < 0)
        return fail_errno("cannot read from the TPM");
    return print_answer(message, (size_t)size, began_ns);
}

static bool run(char **arguments)
{
    const char *target = NULL, *text = NULL;
    const struct flag flags[] = {{"TARGET", &target, true}, {"HEX", &text, true}, {0}};
    GUARD(flags_parse(arguments, flags, usage));
    if (strcmp(target, "guard") == 0)
        return ask_guard(text);
    if (strcmp(target, "tpm") == 0)
        return ask_tpm(text);
    return fail("expected guard or tpm\n%s", usage);
}

int main(int count, char **arguments)
{
    (void)count;
    return run(arguments + 1) && text_flush_stdout() ? EXIT_SUCCESS
                                                     : fail_report(EXIT_CANNOT_START);
}
