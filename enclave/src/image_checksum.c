/* A flipped bit in code can weaken nonces and still give signatures that verify. */
#include "image_checksum.h"

#include <string.h>

#include <enclave/keygen.h>

#include "image_sums.h"

static struct {
    const void *start;
    uint32_t size;
    struct image_sums sums;
} image;

void enclave_watch_image(const void *start, size_t size)
{
    image.start = start;
    image.size = (uint32_t)size;
    enclave_sum_image(&image.sums, start, image.size);
}

bool enclave_image_intact(void)
{
    struct image_sums now = {0};

    enclave_sum_image(&now, image.start, image.size);
    return memcmp(&now, &image.sums, sizeof(now)) == 0;
}
