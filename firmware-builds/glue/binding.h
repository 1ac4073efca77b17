/* How the handler learns where the mailslot is. Ramstage writes the address into its own copy of
 * the handler's image, before that is loaded into SMRAM. So no call sets it, and none can move it.
 */
#ifndef SMMLAB_BINDING_H
#define SMMLAB_BINDING_H

#include <stdint.h>

#define BINDING_MARKER "smmlab-mailslot"

struct binding {
    char marker[sizeof(BINDING_MARKER)];
    uint32_t mailslot; /* zero keeps the enclave off */
} __attribute__((packed));

/* Ramstage's first request has this in the page's first reserved byte, or the handler makes no key.
 * No later request is asked. */
#define SMRAM_PROVED_HIDDEN 1

/* That request brings a lasting key as this digest, and the monitor's list of RAM from the next. */
#define LASTING_KEY_DIGEST 1
#define RAM_LIST_DIGEST 2

#endif
