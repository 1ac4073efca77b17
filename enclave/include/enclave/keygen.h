/* Making a key inside the enclave, from the noise that firmware can reach. */
#ifndef ENCLAVE_KEYGEN_H
#define ENCLAVE_KEYGEN_H

#include <stdbool.h>
#include <stddef.h>

#include <enclave/enclave.h>

struct enclave_noise {
    bool (*read_rdrand)(uint32_t *word); /* null where the CPU has none */
    uint32_t (*read_clock)(void);        /* a fast counter, read after a step of uncertain length */
    /* Such as a TPM's randomness. Others may have seen it, so it never counts as a source. */
    uint8_t extra[MAILSLOT_DIGEST_SIZE];
};

/* Replaces any earlier key. With no healthy source there is no key, and `info` says so. */
enum mailslot_status enclave_generate_key(const struct enclave_noise *noise);

/* The same for a key that comes back at each boot. The noise keeps its nonces from doing so. */
enum mailslot_status enclave_keep_lasting_key(const struct enclave_noise *noise,
                                              const uint8_t scalar[ENCLAVE_SCALAR_SIZE]);

/* Names memory that never changes, such as the enclave's code and constants. If it does change, no
 * more signatures leave. Bytes past the last whole 32-bit word are not watched. */
void enclave_watch_image(const void *start, size_t size);

#if defined(__i386__) || defined(__x86_64__)
/* A PC's sources. Its clock reads an I/O port, so it is for firmware only. */
struct enclave_noise enclave_pc_noise(void);
#endif

#endif
