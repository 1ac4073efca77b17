#ifndef ENCLAVE_IMAGE_SUMS_H
#define ENCLAVE_IMAGE_SUMS_H

#include <stdint.h>

/* Fletcher's two sums, too wide to overflow: a change to one or two words always shows. A hash of
 * the image would cost more than the signature. Each is a low and a high limb, padded to 64 bits.
 */
struct image_sums {
    uint64_t plain[2];
    uint64_t weighted[2];
    uint64_t tail; /* the bytes after the last whole word */
};

/* Like the signer, it has no state, and runs in long mode where that does. */
void enclave_sum_image(struct image_sums *sums, const void *start, uint32_t size);

#endif
