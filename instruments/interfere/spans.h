/* Stretches of time, such as SMIs or gaps. Adding one costs no allocation and no page fault. */
#ifndef INTERFERE_SPANS_H
#define INTERFERE_SPANS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    int64_t start_ns;
    int64_t length_ns;
};

struct spans {
    struct span *all;
    size_t count;
    size_t room;
};

bool spans_reserve(struct spans *spans, size_t room);

/* False if there is no room left. */
bool spans_add(struct spans *spans, int64_t start_ns, int64_t length_ns);

/* As a member of a JSON object, with each start counted from `origin_ns`. */
void spans_print(const char *name, const struct spans *spans, int64_t origin_ns);

#endif
