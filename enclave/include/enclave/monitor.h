/* The integrity monitor, which only firmware with that feature has. Each operation takes its
 * argument from the start of the request's digests, and answers in place of the signatures. */
#ifndef ENCLAVE_MONITOR_H
#define ENCLAVE_MONITOR_H

#include <enclave/keygen.h>

#define MONITOR_PAGE_SIZE 4096U
#define MONITOR_MAX_PAGES 16384U
#define MONITOR_MAX_SLICE 256U /* pages in one SMI */
#define MONITOR_MAX_RAM_RANGES 8U
#define MONITOR_LISTED_CHANGES 64U
#define MONITOR_NONCE_SIZE 32U
/* With `refuse`, after the last slice that made progress. */
#define MONITOR_SIGNATURE_CREDIT 1024U

enum monitor_operation {
    MONITOR_ENROL = 16, /* takes a monitor_kernel, once in a boot */
    MONITOR_SLICE =
        17, /* takes a count of pages; gives a monitor_progress, then the verdicts' key */
    MONITOR_VERDICT = 18, /* takes a nonce; gives a monitor_verdict */
};

enum monitor_state {
    MONITOR_UNENROLLED = 0,
    MONITOR_ENROLLING = 1,
    MONITOR_WATCHING = 2,
};

/* Physical addresses. */
struct monitor_range {
    uint64_t start;
    uint64_t size;
};

struct monitor_kernel {
    struct monitor_range text;        /* whole pages */
    struct monitor_range rodata;      /* whole pages, within 1 GiB after the text's start */
    struct monitor_range jump_labels; /* this table and the next are in rodata */
    struct monitor_range static_calls;
    struct monitor_range trampolines; /* in the text */
};

struct monitor_progress {
    uint64_t checked; /* pages, since the enrolment ended */
    uint32_t state;
    uint32_t pages; /* in one pass */
    uint32_t changed_pages;
    uint32_t signing; /* the status that a request to sign would get */
};

struct monitor_statement {
    uint8_t nonce[MONITOR_NONCE_SIZE];
    uint8_t baseline[MAILSLOT_HASH_SIZE]; /* SHA-256 of the enrolment and all that it recorded */
    uint64_t text_start;
    uint64_t checked_since_nonce;
    struct monitor_progress progress;
    uint32_t changes[MONITOR_LISTED_CHANGES]; /* from text_start: a page, or a patch site in it */
};

struct monitor_verdict {
    struct monitor_statement statement;
    uint8_t signature[MAILSLOT_SIGNATURE_SIZE]; /* of the statement's SHA-256 */
    uint8_t public_key[MAILSLOT_PUBLIC_KEY_SIZE];
};

_Static_assert(sizeof(struct monitor_statement) == 360, "the statement's layout is fixed");

/* Firmware calls this once, before any payload. `ram` ends early with a range of size zero. With no
 * healthy entropy the monitor stays off, and then takes no enrolment. */
void monitor_start(const struct enclave_noise *noise,
                   const struct monitor_range ram[MONITOR_MAX_RAM_RANGES], bool refuses);

/* Whether so many signatures may be made now. They are counted as made. */
enum mailslot_status monitor_permit(uint32_t signatures);

/* Firmware defines this. The bytes lie within one page of `ram`. */
void monitor_read_ram(uint64_t address, void *bytes, size_t size);

#endif
