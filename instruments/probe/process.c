/* A process's memory, as its own code could read it. */
#include "probe/probe.h"

#include "base/fail.h"
#include "base/scope.h"
#include "probe/dump.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct mapping {
    uint64_t start, end;
    bool of_file, of_system, of_physical_memory;
    bool touched; /* holds pages that no file does */
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool parse_heading(const char *line, struct mapping *mapping)
{
    char *rest = NULL;
    uint64_t start = strtoull(line, &rest, 16);
    if (*rest != '-')
        return false;
    const char *path = strchrnul(line, '/');
    *mapping = (struct mapping){
        .start = start,
        .end = strtoull(rest + 1, NULL, 16),
        .of_file = *path,
        .of_system = starts_with(path, "/usr/"),
        .of_physical_memory = strcmp(path, "/dev/mem\n") == 0,
    };
    return true;
}

static bool is_worth_reading(const struct mapping *mapping, const char *flags)
{
    /* Reading a device may upset it. One page of /dev/mem is the mailslot. */
    if (strstr(flags, " io") || strstr(flags, " pf"))
        return mapping->of_physical_memory && mapping->end - mapping->start == PAGE_BYTES;
    return mapping->touched || (mapping->of_file && !mapping->of_system);
}

static bool dump_mappings(FILE *smaps, int memory)
{
    struct mapping mapping = {0};
    char *line = NULL;
    size_t capacity = 0;
    bool good = true;
    while (good && getline(&line, &capacity, smaps) > 0) {
        if (parse_heading(line, &mapping))
            continue;
        bool counts_pages = starts_with(line, "Anonymous:") || starts_with(line, "Swap:");
        if (counts_pages && strtoull(strchr(line, ':') + 1, NULL, 10) > 0)
            mapping.touched = true;
        if (starts_with(line, "VmFlags:") && is_worth_reading(&mapping, line))
            good = dump_file(mapping.start, memory, mapping.start, mapping.end - mapping.start);
    }
    free(line);
    return good;
}

static bool has_ended(const char *path)
{
    if (errno != ENOENT && errno != ESRCH)
        return fail_errno("cannot open %s", path);
    return true;
}

bool process_dump(uint64_t pid)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%" PRIu64 "/mem", pid);
    SCOPED_FD memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return has_ended(path);
    (void)snprintf(path, sizeof path, "/proc/%" PRIu64 "/smaps", pid);
    FILE *smaps = fopen(path, "re");
    if (!smaps)
        return has_ended(path);
    bool dumped = dump_mappings(smaps, memory);
    (void)fclose(smaps);
    return dumped;
}
