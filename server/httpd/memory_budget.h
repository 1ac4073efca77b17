/* An allocator that refuses to go past a limit. It has the shape that nghttp2 asks for. */
#ifndef HTTPD_MEMORY_BUDGET_H
#define HTTPD_MEMORY_BUDGET_H

#include <stddef.h>

struct budget {
    size_t limit;
    size_t used;
};

void *budget_malloc(size_t size, void *budget);
void *budget_calloc(size_t count, size_t size, void *budget);
void *budget_realloc(void *block, size_t size, void *budget);
void budget_free(void *block, void *budget);

#endif
