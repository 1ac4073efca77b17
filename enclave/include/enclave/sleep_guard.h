/* The sleep guard, which only firmware with that feature has. Its one operation takes a
 * guard_request in place of the digests, and gives a guard_status in place of the signatures. */
#ifndef ENCLAVE_SLEEP_GUARD_H
#define ENCLAVE_SLEEP_GUARD_H

#include <enclave/keygen.h>

#define SLEEP_GUARD_OPERATION 32
#define GUARD_SECRET_SIZE 32
#define GUARD_TAG_SIZE 16

enum guard_action {
    GUARD_STATUS = 0,
    GUARD_ENROL = 1,        /* pins `point` as the TPM's key */
    GUARD_LOCK = 2,         /* wraps the key, or wipes it if nothing is pinned */
    GUARD_OPEN_CHANNEL = 3, /* makes a key pair for one GUARD_UNLOCK */
    GUARD_UNLOCK = 4,       /* takes `unlock`, sealed to the channel by the owner of `point` */
    GUARD_DELETE = 5,
};

enum guard_state {
    GUARD_UNENROLLED = 0,
    GUARD_UNLOCKED = 1,
    GUARD_LOCKED = 2,
    GUARD_DELETED = 3,
};

struct guard_unlock {
    uint8_t secret[GUARD_SECRET_SIZE]; /* the x that the TPM computes from `exchange` */
    uint8_t ends_enrolment;
};

struct guard_request {
    uint32_t action;
    uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE];
    struct guard_unlock unlock;
    uint8_t tag[GUARD_TAG_SIZE];
};

/* It never holds the wrapped key, or root could open that with the secret. */
struct guard_status {
    uint8_t state;
    uint8_t tpm_key[MAILSLOT_PUBLIC_KEY_SIZE];
    uint8_t exchange[MAILSLOT_PUBLIC_KEY_SIZE];
    uint8_t channel[MAILSLOT_PUBLIC_KEY_SIZE];
};

/* Firmware calls this once, before any payload. It keeps the guard's code out of the image that
 * each signature checks, so the guard checks that code itself. */
void guard_start(const struct enclave_noise *noise, const void *code, size_t size);

/* Firmware defines this. Until it is done, DRAM may still hold what was wiped in a cache. */
void guard_write_back_caches(void);

#endif
