#include "keyd/locked_memory.h"

#include "base/fail.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static bool lock_if_writable(const char *mapping)
{
    void *start = NULL;
    void *end = NULL;
    char access[5] = "";
    if (sscanf(mapping, "%p-%p %4s", &start, &end, access) != 3)
        return false;
    if (access[1] != 'w')
        return true;
    return mlock(start, (size_t)((char *)end - (char *)start)) == 0;
}

/* Not MCL_CURRENT: the libraries' code would use up an ordinary user's 8 MiB. */
bool lock_memory(void)
{
    FILE *mappings = fopen("/proc/self/maps", "re");
    if (!mappings)
        return fail_errno("cannot read /proc/self/maps");
    char *line = NULL;
    size_t room = 0;
    bool locked = mlockall(MCL_FUTURE) == 0;
    while (locked && getline(&line, &room, mappings) > 0)
        locked = lock_if_writable(line);
    if (!locked || !feof(mappings))
        locked = fail_errno("cannot lock the key's memory (`ulimit -l` should allow 4 MiB)");
    free(line);
    (void)fclose(mappings);
    return locked;
}
