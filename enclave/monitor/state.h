/* All that the monitor knows. Places in the kernel are offsets from the start of its text. */
#ifndef MONITOR_STATE_H
#define MONITOR_STATE_H

#include <bearssl.h>

#include <enclave/monitor.h>

#include "../src/serial.h"

#define TAG_SIZE 16
/* Debian 12's kernel has 11,000. Many more would leave SMRAM no room for the sleep guard. */
#define MAX_SITES 28672U
#define LONGEST_SITE 5U

enum site_kind {
    JUMP_LABEL,
    STATIC_CALL,
    STATIC_TAIL_CALL, /* or a trampoline */
};

/* An instruction that the kernel may patch. One that crosses into the next page is listed in both.
 */
struct site {
    uint32_t place;
    uint32_t target; /* of a jump label */
    uint16_t next;   /* of the same page, counting from 1 */
    uint8_t kind;
    uint8_t size;
};

struct page {
    uint8_t tag[TAG_SIZE];
    uint16_t first_site; /* counting from 1 */
    bool has_changed;
};

struct monitor {
    bool is_started;
    bool refuses;
    struct monitor_range ram[MONITOR_MAX_RAM_RANGES];
    br_hmac_drbg_context generator;
    uint8_t tag_key[32];
    uint8_t scalar[ENCLAVE_SCALAR_SIZE]; /* signs verdicts, and nothing else */
    struct serial serial;
    uint8_t public_key[MAILSLOT_PUBLIC_KEY_SIZE];

    struct monitor_kernel kernel;
    struct monitor_kernel unread; /* what is left of its three tables */
    br_sha256_context baseline;
    uint32_t recorded; /* pages */
    uint32_t site_count;
    uint32_t waits; /* slices that have found the present page half patched */
    uint32_t credit;

    struct monitor_progress progress;
    uint32_t position; /* in `order` */
    uint8_t nonce[MONITOR_NONCE_SIZE];
    uint64_t checked_before_nonce;
    uint32_t changes[MONITOR_LISTED_CHANGES];

    uint16_t order[MONITOR_MAX_PAGES]; /* secret, and the same in every pass */
    struct page pages[MONITOR_MAX_PAGES];
    struct site sites[MAX_SITES];
};

extern struct monitor monitor;

/* start.c */
struct monitor_progress monitor_progress(void);

/* sites.c. Reads some entries of the tables, and returns false if none was left. */
bool monitor_read_tables(void);

enum page_finding {
    PAGE_SOUND,
    PAGE_HALF_PATCHED,
    PAGE_BAD_SITE,
};

/* `bytes` holds the page, and the start of the next. Blanks its sites, and names any that is not
 * sound. */
enum page_finding monitor_judge_sites(uint32_t page, uint8_t *bytes, uint32_t *place);

#endif
