#include "interfere/spans.h"

#include "base/fail.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

bool spans_reserve(struct spans *spans, size_t room)
{
    void *memory = mmap(NULL, room * sizeof(struct span), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        return fail_errno("cannot reserve memory");
    *spans = (struct spans){.all = memory, .room = room};
    return true;
}

bool spans_add(struct spans *spans, int64_t start_ns, int64_t length_ns)
{
    if (spans->count == spans->room)
        return false;
    spans->all[spans->count++] = (struct span){start_ns, length_ns};
    return true;
}

void spans_print(const char *name, const struct spans *spans, int64_t origin_ns)
{
    printf(", \"%s\": [", name);
    for (size_t i = 0; i < spans->count; i++)
        printf("%s[%" PRId64 ",%" PRId64 "]", i ? "," : "", spans->all[i].start_ns - origin_ns,
               spans->all[i].length_ns);
    printf("]");
}
