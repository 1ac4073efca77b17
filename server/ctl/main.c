/* smmlab-ctl: asks things of a key, wherever it lives, and of a running server. */
#include "base/fail.h"
#include "base/flags.h"
#include "base/scope.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "key/certificate.h"
#include "key/keyfile.h"
#include "key/message.h"
#include "key/p256.h"
#include "key/reference.h"
#include "key/signer_identity.h"

#include <fcntl.h>
#include <inttypes.h>
#include <openssl/pem.h>
#include <poll.h>
#include <string.h>

enum {
    COUNTERS_DEADLINE_MS = 5000
};

static const char usage[] = "usage: smmlab-ctl csr --mode MODE [--key KEY] --name CN\n"
                            "       smmlab-ctl info --mode MODE [--key KEY]\n"
                            "       smmlab-ctl reference --mode MODE [--key KEY]\n"
                            "       smmlab-ctl sign --mode MODE [--key KEY] FILE\n"
                            "       smmlab-ctl smrr\n"
                            "       smmlab-ctl keygen FILE\n"
                            "       smmlab-ctl counters SOCKET";

static struct signer signer;

static bool takes_one_operand(char **arguments)
{
    if (arguments[0] && arguments[0][0] == '-')
        return flags_parse(arguments, &(struct flag){0}, usage);
    if (!arguments[0] || !arguments[0][0] || arguments[1])
        return fail("expected one path\n%s", usage);
    return true;
}

/* The key that a lab's host serves in this mode. Elsewhere it is NULL, which asks for a throwaway.
 */
static bool find_served_key(const char *mode, const char **key)
{
    static struct reference served; /* the backend keeps the path */
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, REFERENCE_FOLDER "/%s.ref", mode);
    if (*key || access(path, F_OK))
        return true;
    GUARD(reference_read(path, &served));
    *key = *served.key ? served.key : NULL;
    return true;
}

static bool open_signer(const char *mode, struct backend_options *options)
{
    GUARD(find_served_key(mode, &options->key));
    return signer_open(&signer, mode, options);
}

static bool hash_file(const char *path, uint8_t digest[MAILSLOT_DIGEST_SIZE])
{
    static uint8_t bytes[1 << 16];
    SCOPED_FD fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    SCOPED(EVP_MD_CTX) hash = NULL;
    ssize_t size = 0;
    if (fd < 0)
        return fail_errno("cannot open %s", path);
    GUARD(message_begin(&hash, EVP_sha256()));
    while ((size = read(fd, bytes, sizeof bytes)) > 0)
        if (!EVP_DigestUpdate(hash, bytes, (size_t)size))
            return fail_openssl("cannot hash %s", path);
    if (size < 0)
        return fail_errno("cannot read %s", path);
    return message_finish(hash, digest);
}

static bool run_sign(char **arguments)
{
    const char *mode = NULL;
    const char *path = NULL;
    struct backend_options options = {0};
    const struct flag flags[] = {
        {"--mode", &mode, true}, {"--key", &options.key, false}, {"FILE", &path, true}, {0}};
    uint8_t digest[MAILSLOT_DIGEST_SIZE];
    uint8_t signature[MAILSLOT_SIGNATURE_SIZE];
    uint8_t der[P256_DER_SIGNATURE_MAX];
    size_t size = 0;
    GUARD(flags_parse(arguments, flags, usage));
    const struct backend *backend = backend_find(mode);
    GUARD(backend);
    GUARD(find_served_key(mode, &options.key));
    if (!options.key && !backend->has_one_key)
        return fail("this machine serves no key of mode %s, so name one with --key", mode);
    GUARD(signer_open(&signer, mode, &options));
    GUARD(hash_file(path, digest));
    GUARD(signer_sign(&signer, digest, signature));
    if (!p256_signature_to_der(signature, der, &size))
        return fail_openssl("cannot encode the signature");
    return text_write_stdout(der, size);
}

static bool run_csr(char **arguments)
{
    const char *mode = NULL;
    const char *name = NULL;
    struct backend_options options = {0};
    const struct flag flags[] = {
        {"--mode", &mode, true}, {"--key", &options.key, false}, {"--name", &name, true}, {0}};
    GUARD(flags_parse(arguments, flags, usage));
    GUARD(open_signer(mode, &options));
    SCOPED(X509_REQ) request = certificate_request(&signer, name);
    GUARD(request);
    if (!PEM_write_X509_REQ(stdout, request))
        return fail_openssl("cannot print");
    return true;
}

static void print_entropy_sources(uint32_t sources)
{
    static const struct {
        uint32_t bit;
        const char *name;
    } known[] = {{MAILSLOT_ENTROPY_RDRAND, "rdrand"}, {MAILSLOT_ENTROPY_JITTER, "jitter"}};
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (sources & known[i].bit) {
            printf("%s\"%s\"", separator, known[i].name);
            separator = ", ";
        }
    }
}

static bool run_info(char **arguments)
{
    const char *mode = NULL;
    struct backend_options options = {0};
    const struct flag flags[] = {{"--mode", &mode, true}, {"--key", &options.key, false}, {0}};
    GUARD(flags_parse(arguments, flags, usage));
    GUARD(open_signer(mode, &options));
    GUARD(signer_call(&signer, MAILSLOT_NOP, NULL));
    struct identity identity = identity_of(&signer);
    char public_key[HEX_SIZE(MAILSLOT_PUBLIC_KEY_SIZE)];
    text_hex(public_key, signer.public_key, sizeof signer.public_key);
    printf("{\"source_hash\": %s, \"word_bits\": %s, \"entropy_sources\": [", identity.hash,
           identity.word_bits);
    print_entropy_sources(signer.info.entropy_sources);
    printf("], \"signatures\": %" PRIu64 ", \"public_key\": \"%s\"}\n", signer.info.signatures,
           public_key);
    return true;
}

static bool run_smrr(char **arguments)
{
    GUARD(flags_parse(arguments, &(struct flag){0}, usage));
    GUARD(signer_open(&signer, "smm", &(struct backend_options){0}));
    if (signer.info.cpu_count > MAILSLOT_MAX_CPUS)
        return fail("the handler reports on no more than %d CPUs", MAILSLOT_MAX_CPUS);
    printf("[");
    for (uint32_t i = 0; i < signer.info.cpu_count; i++) {
        const struct mailslot_cpu *cpu = &signer.info.cpus[i];
        printf("%s{\"seen\": %s, \"has_smrr\": %s, ", i ? ", " : "",
               cpu->smrr == MAILSLOT_SMRR_UNSEEN ? "false" : "true",
               cpu->smrr == MAILSLOT_SMRR_PRESENT ? "true" : "false");
        printf("\"base\": %" PRIu32 ", \"mask\": %" PRIu32 "}", cpu->smrr_base, cpu->smrr_mask);
    }
    printf("]\n");
    return true;
}

/* Symbolic links stay in the path: they are how a key or a socket is moved later. */
static bool make_absolute(const char *path, char absolute[PATH_MAX])
{
    char folder[PATH_MAX] = "";
    if (*path != '/' && !getcwd(folder, sizeof folder))
        return fail_errno("cannot find the current folder");
    if (snprintf(absolute, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", path) >= PATH_MAX)
        return fail("the key's path is too long");
    return true;
}

static bool run_reference(char **arguments)
{
    const char *mode = NULL;
    const char *key = NULL;
    static struct reference reference; /* the backend keeps the path */
    struct backend_options options = {.key = reference.key};
    const struct flag flags[] = {{"--mode", &mode, true}, {"--key", &key, false}, {0}};
    GUARD(flags_parse(arguments, flags, usage));
    GUARD(find_served_key(mode, &key));
    if (key)
        GUARD(make_absolute(key, reference.key));
    (void)snprintf(reference.mode, sizeof reference.mode, "%s", mode);
    GUARD(reference_check(&reference));
    GUARD(signer_open(&signer, mode, &options));
    return reference_print(stdout, &reference);
}

static bool run_keygen(char **arguments)
{
    GUARD(takes_one_operand(arguments));
    return keyfile_create(arguments[0]);
}

static bool run_counters(char **arguments)
{
    GUARD(takes_one_operand(arguments));
    SCOPED_FD fd = unix_connect(arguments[0], SOCK_STREAM);
    if (fd < 0)
        return false;
    char text[32768];
    size_t size = 0;
    ssize_t got = 0;
    do {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, COUNTERS_DEADLINE_MS) != 1)
            return fail("%s did not answer within %d ms", arguments[0], COUNTERS_DEADLINE_MS);
        got = read(fd, text + size, sizeof text - size);
        if (got < 0)
            return fail_errno("cannot read %s", arguments[0]);
        size += (size_t)got;
    } while (got > 0);
    if (size < 2 || memcmp(text + size - 2, "}\n", 2) != 0)
        return fail("%s did not send a server's counters", arguments[0]);
    printf("%.*s", (int)size, text);
    return true;
}

static bool run(char **arguments)
{
    static const struct {
        const char *name;
        bool (*run)(char **arguments);
    } commands[] = {
        {"csr", run_csr},       {"info", run_info},         {"reference", run_reference},
        {"keygen", run_keygen}, {"counters", run_counters}, {"smrr", run_smrr},
        {"sign", run_sign},
    };
    if (!arguments[0])
        return fail("expected a command\n%s", usage);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(arguments[0], commands[i].name) == 0)
            return commands[i].run(arguments + 1);
    return flags_parse(arguments, &(struct flag){0}, usage);
}

int main(int count, char **arguments)
{
    (void)count;
    bool done = run(arguments + 1) && text_flush_stdout();
    signer_close(&signer);
    return done ? EXIT_SUCCESS : fail_report(EXIT_CANNOT_START);
}
