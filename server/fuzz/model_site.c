#include "fuzz/model_site.h"

#include "base/scope.h"
#include "base/text.h"
#include "httpd/limits.h"

#include <ctype.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LARGE = 70000, /* more than HTTP/2's first window */
    WATCHED_DESCRIPTORS = 64,
};

static const struct {
    const char *name;
    size_t size;
} files[] = {{"index.html", 5}, {"empty", 0}, {"large", LARGE}, {"folder/index.html", 300}};

static uint8_t content[LARGE];
static char top[] = "/tmp/smmlab-fuzz-XXXXXX";
static unsigned open_before;

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_all(void)
{
    nftw(top, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static void put(int folder, const char *name, size_t size)
{
    SCOPED_FD fd = openat(folder, name, O_WRONLY | O_CREAT, 0600);
    REQUIRE(write(fd, content, size) == (ssize_t)size);
}

static int make_root(void)
{
    for (size_t i = 0; i < LARGE; i++)
        content[i] = (uint8_t)(i % 251);
    REQUIRE(mkdtemp(top) && atexit(remove_all) == 0);
    SCOPED_FD outside = open(top, O_PATH);
    put(outside, "secret", 77);
    REQUIRE(mkdirat(outside, "root", 0700) == 0);
    int root = openat(outside, "root", O_PATH);
    REQUIRE(mkdirat(root, "folder", 0700) == 0 && mkfifoat(root, "fifo", 0600) == 0);
    REQUIRE(symlinkat("../secret", root, "link") == 0 && symlinkat("..", root, "up") == 0);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        put(root, files[i].name, files[i].size);
    return root;
}

static unsigned count_descriptors(void)
{
    struct pollfd all[WATCHED_DESCRIPTORS];
    unsigned count = 0;
    for (int fd = 0; fd < WATCHED_DESCRIPTORS; fd++)
        all[fd] = (struct pollfd){.fd = fd};
    REQUIRE(poll(all, WATCHED_DESCRIPTORS, 0) >= 0);
    for (int fd = 0; fd < WATCHED_DESCRIPTORS; fd++)
        if (!(all[fd].revents & POLLNVAL))
            count++;
    return count;
}

unsigned model_open_files(void)
{
    return count_descriptors() - open_before;
}

const struct site *model_site(void)
{
    static struct counters counters;
    static struct site site;
    if (!site.counters)
        site = (struct site){make_root(), &counters};
    memset(&counters, 0, sizeof counters);
    open_before = count_descriptors();
    return &site;
}

struct bytes model_file_of_length(uint64_t length)
{
    size_t i = 0;
    while (i < COUNT_OF(files) && files[i].size != length)
        i++;
    REQUIRE(i < COUNT_OF(files));
    return (struct bytes){content, length};
}

static bool unescape(struct bytes target, char *text)
{
    while (target.size && *target.data != '?' && *target.data != '#') {
        unsigned long byte = take_number(&target, 1);
        if (byte == '%') {
            struct bytes hex = take(&target, 2);
            if (hex.size < 2 || !isxdigit(hex.data[0]) || !isxdigit(hex.data[1]))
                return false;
            byte = strtoul((char[]){(char)hex.data[0], (char)hex.data[1], 0}, NULL, 16);
            if (byte == '/')
                return false;
        }
        if (iscntrl((int)byte))
            return false;
        *text++ = (char)byte;
    }
    *text = '\0';
    return true;
}

unsigned model_status(struct bytes target, struct bytes *body)
{
    char text[MAX_TARGET_SIZE + 1];
    char name[MAX_TARGET_SIZE + 16] = ""; /* with no empty or "." segment */
    if (target.size > MAX_TARGET_SIZE)
        return 414;
    if (!unescape(target, text) || text[0] != '/')
        return 400;
    const char *last = "";
    for (char *rest = text; rest;) {
        last = strsep(&rest, "/");
        if (strcmp(last, "..") == 0)
            return 400;
        const char *segment = *last || rest ? last : "index.html";
        if (*segment && strcmp(segment, ".") != 0)
            (void)sprintf(name + strlen(name), "%s%s", *name ? "/" : "", segment);
    }
    if (!*name || strcmp(name, "folder") == 0)
        return 301;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(name, files[i].name) == 0 && strcmp(last, ".") != 0) {
            *body = model_file_of_length(files[i].size);
            return 200;
        }
    }
    return 404;
}
