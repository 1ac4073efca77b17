#include "httpd/memory_budget.h"

#include <malloc.h>
#include <string.h>

void *budget_realloc(void *block, size_t size, void *budget)
{
    struct budget *account = budget;
    size_t others = account->used - malloc_usable_size(block);
    if (size > account->limit || others > account->limit - size)
        return NULL;
    void *moved = realloc(block, size ? size : 1);
    if (moved)
        account->used = others + malloc_usable_size(moved);
    return moved;
}

void *budget_malloc(size_t size, void *budget)
{
    return budget_realloc(NULL, size, budget);
}

void *budget_calloc(size_t count, size_t size, void *budget)
{
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total))
        return NULL;
    void *block = budget_malloc(total, budget);
    return block ? memset(block, 0, total) : NULL;
}

void budget_free(void *block, void *budget)
{
    ((struct budget *)budget)->used -= malloc_usable_size(block);
    free(block);
}
