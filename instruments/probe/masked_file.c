/* `cat` would leave a key in the page cache, in a pipe and in sshd, for the search to find. */
#include "probe/probe.h"

#include "base/fail.h"
#include "base/scope.h"
#include "base/text.h"
#include "probe/dump.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

static int open_past_cache(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_DIRECT);
    /* A file system that refuses, such as tmpfs, keeps the file in memory anyway. */
    return fd < 0 && errno == EINVAL ? open(path, O_RDONLY | O_CLOEXEC) : fd;
}

bool masked_print(const char *path)
{
    static _Alignas(PAGE_BYTES) uint8_t content[PAGE_BYTES];
    uint8_t pad[sizeof content];
    if (fread(pad, sizeof pad, 1, stdin) != 1)
        return fail("expected a pad of %zu bytes on standard input", sizeof pad);
    SCOPED_FD fd = open_past_cache(path);
    ssize_t size = fd < 0 ? -1 : read(fd, content, sizeof content);
    if (size < 0)
        return fail_errno("cannot read %s", path);
    for (ssize_t i = 0; i < size; i++)
        pad[i] ^= content[i];
    explicit_bzero(content, sizeof content);
    if (size == sizeof content)
        return fail("%s is too large to be a key", path);
    return text_write_stdout(pad, (size_t)size);
}
