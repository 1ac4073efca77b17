/* coreboot's own are 32-bit code. Compiled so that these loops do not become calls to themselves.
 */
#include <stdint.h>
#include <string.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

void *memcpy(void *to, const void *from, size_t size)
{
    uint8_t *target = to;
    const uint8_t *source = from;
    size_t done = 0;

    for (; done + sizeof(any_word) <= size; done += sizeof(any_word))
        *(any_word *)(target + done) = *(const any_word *)(source + done);
    for (; done < size; done++)
        target[done] = source[done];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    const uint64_t word = (uint8_t)byte * 0x0101010101010101ULL;
    uint8_t *target = to;
    size_t done = 0;

    for (; done + sizeof(any_word) <= size; done += sizeof(any_word))
        *(any_word *)(target + done) = word;
    for (; done < size; done++)
        target[done] = (uint8_t)byte;
    return to;
}
