#ifndef ENCLAVE_IMAGE_CHECKSUM_H
#define ENCLAVE_IMAGE_CHECKSUM_H

#include <stdbool.h>

/* Whether the memory given to enclave_watch_image, if any, is as it was then. */
bool enclave_image_intact(void);

#endif
