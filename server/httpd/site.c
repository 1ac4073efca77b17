#include "httpd/site.h"

#include "base/scope.h"
#include "base/text.h"
#include "httpd/limits.h"
#include "httpd/path.h"

#include <errno.h>
#include <http_parser.h>
#include <string.h>
#include <sys/stat.h>

#define INDEX_NAME "index.html"
#define PLAIN_TEXT "text/plain; charset=utf-8"

static const char *content_type(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".txt", PLAIN_TEXT},
        {".css", "text/css"},
        {".js", "text/javascript"},
        {".json", "application/json"},
        {".csv", "text/csv"},
        {".pdf", "application/pdf"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".jpeg", "image/jpeg"},
        {".ico", "image/x-icon"},
    };
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (strcasecmp(extension, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

static unsigned status_of_errno(void)
{
    switch (errno) {
    case ENOENT:
    case ENOTDIR:
    case ENAMETOOLONG:
    case ELOOP:
    case ENXIO:
        return HTTP_STATUS_NOT_FOUND;
    case EACCES:
    case EPERM:
        return HTTP_STATUS_FORBIDDEN;
    case EMFILE:
    case ENFILE:
    case ENOMEM:
        return HTTP_STATUS_SERVICE_UNAVAILABLE;
    default:
        return HTTP_STATUS_INTERNAL_SERVER_ERROR;
    }
}

/* The location is relative, so that no path can make it name another host. */
static unsigned redirect_to_folder(const char *path, size_t size, struct reply *reply)
{
    const char *slash = memrchr(path, '/', size);
    int length = (int)(path + size - slash);
    (void)snprintf(reply->location, sizeof reply->location, ".%.*s/", length, slash);
    return HTTP_STATUS_MOVED_PERMANENTLY;
}

static unsigned open_file(const struct site *site, const char *path, size_t size,
                          struct reply *reply)
{
    char name[MAX_TARGET_SIZE + sizeof INDEX_NAME];
    if (size > MAX_TARGET_SIZE)
        return HTTP_STATUS_URI_TOO_LONG;
    if (!path_decode(path, size, name, sizeof name - strlen(INDEX_NAME)))
        return HTTP_STATUS_BAD_REQUEST;
    bool wants_index = path[size - 1] == '/';
    if (wants_index)
        memcpy(name + strlen(name), INDEX_NAME, sizeof INDEX_NAME);
    reply->type = content_type(name);

    struct stat status;
    SCOPED_FD file = path_open(site->root, name);
    if (file < 0 || fstat(file, &status))
        return status_of_errno();
    if (S_ISDIR(status.st_mode) && !wants_index)
        return redirect_to_folder(path, size, reply);
    if (!S_ISREG(status.st_mode))
        return HTTP_STATUS_NOT_FOUND;
    reply->length = (uint64_t)status.st_size;
    reply->file = scope_take_fd(&file);
    return HTTP_STATUS_OK;
}

static void finish_reply(const struct site *site, enum method method, unsigned status,
                         struct reply *reply)
{
    reply->status = status;
    if (reply->file < 0) {
        reply->type = PLAIN_TEXT;
        reply->length = strlen(site_reason(status));
    }
    reply->unsent = method == METHOD_HEAD ? 0 : reply->length;
    site->counters->of[COUNT_REQUESTS]++;
    if (status == HTTP_STATUS_OK)
        site->counters->of[COUNT_RESPONSES_2XX]++;
}

void site_answer(const struct site *site, enum method method, const char *path, size_t size,
                 struct reply *reply)
{
    *reply = (struct reply){.file = -1};
    unsigned status = method == METHOD_OTHER ? HTTP_STATUS_METHOD_NOT_ALLOWED
                                             : open_file(site, path, size, reply);
    finish_reply(site, method, status, reply);
}

void site_refuse(const struct site *site, enum method method, unsigned status, struct reply *reply)
{
    *reply = (struct reply){.file = -1};
    finish_reply(site, method, status, reply);
}

ssize_t site_read_body(const struct site *site, struct reply *reply, char *bytes, size_t room)
{
    size_t size = reply->unsent < room ? reply->unsent : room;
    uint64_t offset = reply->length - reply->unsent;
    if (size == 0)
        return 0;
    if (reply->file < 0)
        memcpy(bytes, site_reason(reply->status) + offset, size);
    else if (pread(reply->file, bytes, size, (off_t)offset) != (ssize_t)size)
        return -1;
    reply->unsent -= size;
    site->counters->of[COUNT_BODY_BYTES] += size;
    return (ssize_t)size;
}

void site_end_reply(struct reply *reply)
{
    scope_close(&reply->file);
    reply->file = -1;
}

const char *site_reason(unsigned status)
{
    return http_status_str((enum http_status)status);
}

const char *site_date(void)
{
    static char text[32];
    static time_t formatted;
    struct tm parts;
    time_t now = time(NULL);
    if (now != formatted && gmtime_r(&now, &parts) &&
        strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", &parts))
        formatted = now;
    return text;
}
