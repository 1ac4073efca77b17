/* A flipped bit in code can weaken nonces and still give signatures that verify. */
#include "image_checksum.h"

#include <enclave/keygen.h>

typedef uint32_t __attribute__((may_alias, aligned(1))) any_word;

/* Fletcher's two sums, too wide to overflow: a change to one or two words always shows. A hash of
 * the image would cost about as much as the signature. */
struct sums {
    uint64_t plain;
    uint64_t weighted;
};

static struct {
    const any_word *words;
    size_t count;
    struct sums sums;
} image;

static struct sums sum_image(void)
{
    struct sums sums = {0, 0};

#pragma GCC unroll 16
    for (size_t i = 0; i < image.count; i++) {
        sums.plain += image.words[i];
        sums.weighted += sums.plain;
    }
    return sums;
}

void enclave_watch_image(const void *start, size_t size)
{
    image.words = start;
    image.count = size / sizeof(any_word);
    image.sums = sum_image();
}

bool enclave_image_intact(void)
{
    struct sums now = sum_image();

    return now.plain == image.sums.plain && now.weighted == image.sums.weighted;
}
