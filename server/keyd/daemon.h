/* What every key daemon does: load a key, open a socket, give up its privileges, and answer. */
#ifndef KEYD_DAEMON_H
#define KEYD_DAEMON_H

#include "keyd/clients.h"

struct daemon {
    const char *usage;
    bool has_one_key;               /* so it needs no --key */
    bool (*load)(const char *path); /* NULL asks for a throwaway key */
    key_handler *handle;
};

/* Installs the filter, under which new clients come only through `listener`. */
bool daemon_confine(int listener);

/* Takes the flags, and returns only if it cannot start. */
int daemon_run(const struct daemon *daemon, char **arguments);

#endif
