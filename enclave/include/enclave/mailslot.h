/* The mailslot: one page through which a caller talks to the enclave. Little-endian throughout. */
#ifndef ENCLAVE_MAILSLOT_H
#define ENCLAVE_MAILSLOT_H

#include <stdint.h>

#define MAILSLOT_SIZE 4096
#define MAILSLOT_MAGIC 0x4c4d4d53u /* "SMML" */
#define MAILSLOT_VERSION 1
#define MAILSLOT_MAX_DIGESTS 32
#define MAILSLOT_MAX_CPUS 16

/* Firmware announces the page as the CBMEM entry with this id in the coreboot table. */
#define MAILSLOT_CBMEM_ID 0x534d4d4cu
#define MAILSLOT_APM_PORT 0xb2
#define MAILSLOT_APM_COMMAND 0x5a

#define MAILSLOT_DIGEST_SIZE 32
#define MAILSLOT_SIGNATURE_SIZE 64  /* r then s, big-endian */
#define MAILSLOT_PUBLIC_KEY_SIZE 65 /* an uncompressed SEC 1 point */
#define MAILSLOT_HASH_SIZE 32

enum mailslot_operation {
    MAILSLOT_NOP = 1,
    MAILSLOT_INFO = 2,
    MAILSLOT_PUBLIC_KEY = 3,
    MAILSLOT_SIGN = 4,
};

enum mailslot_status {
    MAILSLOT_OK = 0,
    MAILSLOT_BAD_MAGIC = 1,
    MAILSLOT_BAD_VERSION = 2,
    MAILSLOT_BAD_OPERATION = 3,
    MAILSLOT_BAD_COUNT = 4,
    MAILSLOT_NO_KEY = 5,
    MAILSLOT_NO_ENTROPY = 6,
    MAILSLOT_SELF_TEST_FAILED = 7,
    MAILSLOT_KEY_CORRUPT = 8,
    MAILSLOT_TAMPERED = 9,
    MAILSLOT_EXPOSED = 10,
    MAILSLOT_NO_ANSWER = 11, /* only from a daemon that passes requests on */
    /* Only with the integrity monitor. */
    MAILSLOT_KERNEL_CHANGED = 12,
    MAILSLOT_NOT_ENROLLED = 13,
    MAILSLOT_MONITOR_STALLED = 14,
    MAILSLOT_ENROLLED = 15,
    MAILSLOT_BAD_RANGE = 16,
    /* Only with the sleep guard. */
    MAILSLOT_LOCKED = 17,
    MAILSLOT_DELETED = 18,
    MAILSLOT_BAD_ACTION = 19,
    MAILSLOT_BAD_SECRET = 20,
};

enum mailslot_entropy {
    MAILSLOT_ENTROPY_RDRAND = 1,
    MAILSLOT_ENTROPY_JITTER = 2,
};

/* A request is pending while its sequence differs from the response's. Each side writes its
 * sequence last. */
struct mailslot_request {
    uint32_t sequence;
    uint32_t magic;
    uint16_t version;
    uint16_t operation;
    uint32_t count; /* digests to sign; zero for the other operations */
    uint8_t digests[MAILSLOT_MAX_DIGESTS][MAILSLOT_DIGEST_SIZE];
};

enum mailslot_smrr {
    MAILSLOT_SMRR_UNSEEN = 0, /* the CPU has not entered the handler yet */
    MAILSLOT_SMRR_ABSENT = 1,
    MAILSLOT_SMRR_PRESENT = 2,
};

struct mailslot_cpu {
    uint32_t smrr; /* enum mailslot_smrr */
    uint32_t smrr_base;
    uint32_t smrr_mask;
};

struct mailslot_info {
    uint8_t source_hash[MAILSLOT_HASH_SIZE];
    uint32_t word_bits;       /* of the code that signs */
    uint32_t max_digests;     /* in one request */
    uint32_t key_status;      /* MAILSLOT_OK, or why there is no key */
    uint32_t entropy_sources; /* enum mailslot_entropy bits; zero for a key that was loaded */
    uint64_t signatures;      /* made since the key arrived */
    uint32_t cpu_count;       /* zero outside SMM */
    uint32_t reserved;
    struct mailslot_cpu cpus[MAILSLOT_MAX_CPUS];
};

struct mailslot_response {
    uint32_t sequence;
    uint16_t version;
    uint16_t status;
    uint32_t count; /* signatures made */
    uint32_t reserved;
    union {
        struct mailslot_info info;
        uint8_t public_key[MAILSLOT_PUBLIC_KEY_SIZE];
        uint8_t signatures[MAILSLOT_MAX_DIGESTS][MAILSLOT_SIGNATURE_SIZE];
    };
};

struct mailslot {
    struct mailslot_request request;
    struct mailslot_response response;
    uint8_t reserved[992];
};

_Static_assert(sizeof(struct mailslot_request) == 1040, "the request's layout is fixed");
_Static_assert(sizeof(struct mailslot_response) == 2064, "the response's layout is fixed");
_Static_assert(sizeof(struct mailslot) == MAILSLOT_SIZE, "the mailslot is one page");

#endif
