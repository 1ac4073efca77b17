#include "interfere/workload.h"

#include "base/clock.h"
#include "base/fail.h"
#include "base/scope.h"
#include "base/text.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <openssl/rand.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

enum {
    BLOCK_SIZE = 128 << 10, /* of the paper's disk reads */
    FILE_BLOCKS = 64,
    HASHED_SIZE = 16 << 10,
    SHORTEST_GAP_NS = 20000,
    MAX_GAPS = 500000,
};

static _Alignas(4096) uint8_t block[BLOCK_SIZE];
static int source = -1;
static int sink = -1;

static bool sleep_through(struct work *work)
{
    struct timespec when = {work->until_ns / 1000000000, work->until_ns % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &when, NULL);
    return true;
}

static bool prepare_spin(struct work *work)
{
    return spans_reserve(&work->gaps, MAX_GAPS);
}

static bool spin(struct work *work)
{
    for (int64_t before = clock_ns(), now = 0; before < work->until_ns; before = now) {
        now = clock_ns();
        if (now - before >= SHORTEST_GAP_NS && !spans_add(&work->gaps, before, now - before))
            return fail("too many gaps: this host's clock is slow to read");
    }
    return true;
}

static bool hash(struct work *work)
{
    uint8_t digest[EVP_MAX_MD_SIZE];
    work->done += HASHED_SIZE;
    if (!EVP_Digest(block, HASHED_SIZE, digest, NULL, EVP_sha512(), NULL))
        return fail_openssl("cannot hash");
    return true;
}

/* The first digest loads OpenSSL's provider. */
static bool prepare_hash(struct work *work)
{
    (void)work;
    return hash(&(struct work){0});
}

/* The file has no name, so it goes with the process. */
static bool prepare_disk(struct work *work)
{
    source = open(work->argument, O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC, 0600);
    bool written = source >= 0 && RAND_bytes(block, sizeof block) == 1;
    for (int i = 0; written && i < FILE_BLOCKS; i++)
        written = write(source, block, sizeof block) == sizeof block;
    if (!written || fsync(source) != 0)
        return fail_errno("cannot write past the page cache in %s", work->argument);
    return true;
}

static bool read_disk(struct work *work)
{
    off_t at = (off_t)(work->done % ((uint64_t)FILE_BLOCKS * BLOCK_SIZE));
    work->done += sizeof block;
    if (pread(source, block, sizeof block, at) != sizeof block)
        return fail_errno("cannot read");
    return true;
}

static bool prepare_tcp(struct work *work)
{
    (void)work;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    SCOPED_FD listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    source = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && source >= 0 && bind(listener, &address, size) == 0 &&
        listen(listener, 1) == 0 && getsockname(listener, &address, &size) == 0 &&
        connect(source, &address, size) == 0)
        sink = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (sink < 0)
        return fail_errno("cannot connect over loopback");
    return true;
}

static bool send_and_receive(struct work *work)
{
    ssize_t sent = send(source, block, sizeof block, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent <= 0 || recv(sink, block, (size_t)sent, MSG_WAITALL) != sent)
        return fail_errno("cannot send over loopback");
    work->done += (uint64_t)sent;
    return true;
}

/* Its output goes to standard error, as ours must be JSON. */
static bool run_command(struct work *work)
{
    char *arguments[] = {"sh", "-c", "exec >&2; eval \"$1\"", "sh", (char *)work->argument, NULL};
    pid_t child = 0;
    int status = 0;
    work->done++;
    if (posix_spawnp(&child, "sh", NULL, NULL, arguments, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        return fail("`%s` failed", work->argument);
    return true;
}

const struct workload *workload_find(const char *name)
{
    static const struct workload known[] = {
        {"idle", NULL, sleep_through},          {"spin", prepare_spin, spin},
        {"sha512", prepare_hash, hash},         {"disk", prepare_disk, read_disk},
        {"tcp", prepare_tcp, send_and_receive}, {"command", NULL, run_command},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(name, known[i].name) == 0)
            return &known[i];
    fail("there is no workload '%s'", name);
    return NULL;
}
