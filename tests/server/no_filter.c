/* Preloaded under valgrind, which has no seccomp. It takes the place of libseccomp. */
#include <seccomp.h>

scmp_filter_ctx seccomp_init(uint32_t action)
{
    static char filter;
    return &filter;
}

int seccomp_attr_set(scmp_filter_ctx filter, enum scmp_filter_attr attribute, uint32_t value)
{
    return 0;
}

int seccomp_rule_add_array(scmp_filter_ctx filter, uint32_t action, int call, unsigned count,
                           const struct scmp_arg_cmp *conditions)
{
    return 0;
}

int seccomp_load(const scmp_filter_ctx filter)
{
    return 0;
}
