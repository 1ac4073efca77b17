/* Enough to run the firmware's 32-bit objects as a Linux program, in place of coreboot. */
#include <string.h>

#define EXIT_CALL 1
#define READ_CALL 3
#define WRITE_CALL 4

int main(void);

void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)to)[i] = ((const unsigned char *)from)[i];
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if (to <= from)
        return memcpy(to, from, size);
    while (size-- > 0)
        ((unsigned char *)to)[size] = ((const unsigned char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)to)[i] = (unsigned char)byte;
    return to;
}

/* Stops at the first difference, as coreboot's does. */
int memcmp(const void *left, const void *right, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        int difference = ((const unsigned char *)left)[i] - ((const unsigned char *)right)[i];

        if (difference)
            return difference;
    }
    return 0;
}

static long transfer(long call, int file, const void *bytes, unsigned long size)
{
    __asm__ volatile("int $0x80" : "+a"(call) : "b"(file), "c"(bytes), "d"(size) : "memory");
    return call;
}

long read(int file, void *bytes, unsigned long size)
{
    return transfer(READ_CALL, file, bytes, size);
}

long write(int file, const void *bytes, unsigned long size)
{
    return transfer(WRITE_CALL, file, bytes, size);
}

void start(void)
{
    __asm__ volatile("int $0x80" : : "a"(EXIT_CALL), "b"(main()));
}
