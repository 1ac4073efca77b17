#include "monitor/kernel_layout.h"

#include "base/fail.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* In pairs, in the order of struct monitor_kernel. */
static const char *const bounds[] = {
    "_text",
    "_etext",
    "__start_rodata",
    "__end_rodata",
    "__start___jump_table",
    "__stop___jump_table",
    "__start_static_call_sites",
    "__stop_static_call_sites",
    "__static_call_text_start",
    "__static_call_text_end",
};

/* Both files have lines that start with an address, and end with a name. */
static bool find_addresses(const char *path, const char *separator, const char *const *names,
                           size_t count, uint64_t *addresses)
{
    FILE *file = fopen(path, "re");
    char line[1024];
    if (!file)
        return fail_errno("cannot read %s", path);
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        const char *name = strstr(line, separator);
        for (size_t i = 0; name && i < count; i++)
            if (strcmp(name + 3, names[i]) == 0) /* after " T " or " : " */
                addresses[i] = strtoull(line, NULL, 16);
    }
    (void)fclose(file);
    for (size_t i = 0; i < count; i++)
        if (!addresses[i])
            return fail("%s does not show the address of %s", path, names[i]);
    return true;
}

bool kernel_layout_read(struct monitor_kernel *kernel)
{
    uint64_t at[COUNT_OF(bounds)] = {0};
    uint64_t physical = 0;
    struct monitor_range *ranges[] = {&kernel->text, &kernel->rodata, &kernel->jump_labels,
                                      &kernel->static_calls, &kernel->trampolines};
    GUARD(find_addresses("/proc/kallsyms", " ", bounds, COUNT_OF(bounds), at));
    GUARD(find_addresses("/proc/iomem", " : ", &(const char *){"Kernel code"}, 1, &physical));
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        *ranges[i] =
            (struct monitor_range){physical + at[2 * i] - at[0], at[2 * i + 1] - at[2 * i]};
    /* Linux frees only the pages after these. */
    kernel->text.size = roundup(kernel->text.size, MONITOR_PAGE_SIZE);
    kernel->rodata.size = roundup(kernel->rodata.size, MONITOR_PAGE_SIZE);
    return true;
}
