#include "httpd/path.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <string.h>
#include <unistd.h>

static int decode_escape(const char *digits, size_t left)
{
    if (left < 2)
        return -1;
    int high = OPENSSL_hexchar2int((unsigned char)digits[0]);
    int low = OPENSSL_hexchar2int((unsigned char)digits[1]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}

bool path_decode(const char *path, size_t size, char *name, size_t room)
{
    size_t length = 0;
    if (size == 0 || size >= room || path[0] != '/')
        return false;
    for (size_t i = 0; i < size; i++) {
        int byte = (unsigned char)path[i];
        if (byte == '%') {
            byte = decode_escape(path + i + 1, size - i - 1);
            if (byte == '/')
                return false;
            i += 2;
        }
        if (byte < ' ' || byte == '\x7f')
            return false;
        name[length++] = (char)byte;
    }
    name[length] = '\0';
    return !strstr(name, "/../") && strcmp(strrchr(name, '/'), "/..") != 0;
}

/* A step at a time, as systemd's sandbox can deny openat2. O_NONBLOCK keeps a FIFO from hanging. */
int path_open(int root, char *name)
{
    int folder = root;
    for (;;) {
        name += strspn(name, "/");
        const char *segment = strsep(&name, "/");
        int kind = name ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK | O_NOCTTY;
        int opened = openat(folder, segment, kind | O_NOFOLLOW | O_CLOEXEC);
        int error = errno;
        if (folder != root)
            close(folder);
        errno = error;
        if (opened < 0 || !name)
            return opened;
        folder = opened;
    }
}
