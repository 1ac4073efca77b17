/* What a core does while the SMIs arrive. */
#ifndef INTERFERE_WORKLOAD_H
#define INTERFERE_WORKLOAD_H

#include "interfere/spans.h"

struct work {
    const char *argument; /* a folder on the disk, or a shell command */
    int64_t until_ns;
    uint64_t done;     /* bytes, or runs of the command */
    struct spans gaps; /* that a spinning thread saw */
};

struct workload {
    const char *name;
    bool (*prepare)(struct work *work); /* optional */
    bool (*step)(struct work *work);    /* called until the window's time is up */
};

const struct workload *workload_find(const char *name);

#endif
