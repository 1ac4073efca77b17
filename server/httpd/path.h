/* From a request's path to a file that is certainly under the root. */
#ifndef HTTPD_PATH_H
#define HTTPD_PATH_H

#include <stdbool.h>
#include <stddef.h>

/* Refuses a relative path, a bad escape, a control character, an encoded slash, a ".." segment, and
 * a path that might not fit in `room`. */
bool path_decode(const char *path, size_t size, char *name, size_t room);

/* Opens a decoded name for reading, and follows no symbolic link. Cuts up `name`; sets errno. */
int path_open(int root, char *name);

#endif
