#include <string.h>

#include <enclave/platform.h>

#include <enclave/platform.h>

#include "support.h"

static void refuses_a_bad_header(void)
{
    struct mailslot_request request = make_request(MAILSLOT_NOP, 0);

    CHECK(answer(&request).status == MAILSLOT_OK);
    request.version = MAILSLOT_VERSION + 1;
    CHECK(answer(&request).status == MAILSLOT_BAD_VERSION);
    request.version = 0;
    CHECK(answer(&request).status == MAILSLOT_BAD_VERSION);
    request.magic ^= 1;
    CHECK(answer(&request).status == MAILSLOT_BAD_MAGIC);

    CHECK(ask(0, 0).status == MAILSLOT_BAD_OPERATION);
    CHECK(ask(MAILSLOT_SIGN + 1, 0).status == MAILSLOT_BAD_OPERATION);
    CHECK(ask(UINT16_MAX, 0).status == MAILSLOT_BAD_OPERATION);
}

static void holds_counts_to_their_limits(void)
{
    load_seeded_key();
    CHECK(ask(MAILSLOT_SIGN, 0).status == MAILSLOT_BAD_COUNT);
    CHECK(ask(MAILSLOT_SIGN, 1).count == 1);
    CHECK(ask(MAILSLOT_SIGN, 32).count == 32);
    CHECK(ask(MAILSLOT_SIGN, 33).status == MAILSLOT_BAD_COUNT);
    CHECK(ask(MAILSLOT_SIGN, 0x10001).status == MAILSLOT_BAD_COUNT);
    CHECK(ask(MAILSLOT_SIGN, UINT32_MAX).status == MAILSLOT_BAD_COUNT);
    CHECK(ask(MAILSLOT_NOP, 1).status == MAILSLOT_BAD_COUNT);
    CHECK(ask(MAILSLOT_INFO, 1).status == MAILSLOT_BAD_COUNT);
    CHECK(ask(MAILSLOT_PUBLIC_KEY, 1).status == MAILSLOT_BAD_COUNT);
}

static void a_wiped_key_is_gone(void)
{
    load_seeded_key();
    enclave_wipe_key();
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_NO_KEY);
    CHECK(ask(MAILSLOT_PUBLIC_KEY, 0).status == MAILSLOT_NO_KEY);
    CHECK(ask(MAILSLOT_INFO, 0).info.key_status == MAILSLOT_NO_KEY);
}

static void info_describes_the_build_and_counts_signatures(void)
{
    const uint8_t source_hash[MAILSLOT_HASH_SIZE] = {ENCLAVE_SOURCE_HASH_BYTES};

    load_seeded_key();
    ask(MAILSLOT_SIGN, 3);
    ask(MAILSLOT_SIGN, 33);
    ask(MAILSLOT_SIGN, 1);

    struct mailslot_info info = ask(MAILSLOT_INFO, 0).info;
    CHECK(memcmp(info.source_hash, source_hash, sizeof(source_hash)) == 0);
    CHECK(info.word_bits == 8 * sizeof(size_t) && info.max_digests == 32);
    CHECK(info.key_status == MAILSLOT_OK && info.entropy_sources == 0);
    CHECK(info.signatures == 4);

    load_seeded_key();
    CHECK(ask(MAILSLOT_INFO, 0).info.signatures == 0);
}

static void serves_a_pending_request_once(void)
{
    struct mailslot slot = {.request = make_request(MAILSLOT_SIGN, 2)};

    load_seeded_key();
    enclave_serve(&slot);
    enclave_serve(&slot);
    CHECK(slot.response.sequence == slot.request.sequence && slot.response.count == 2);
    CHECK(openssl_verifies(slot.request.digests[1], slot.response.signatures[1]));
    CHECK(ask(MAILSLOT_INFO, 0).info.signatures == 2);
}

static void serves_across_the_sequence_wrapping(void)
{
    struct mailslot slot = {.request = make_request(MAILSLOT_INFO, 0)};

    slot.response.sequence = UINT32_MAX;
    slot.request.sequence = 0;
    enclave_serve(&slot);
    CHECK(slot.response.sequence == 0 && slot.response.info.max_digests == 32);
}

static void a_page_of_noise_changes_only_in_its_response(void)
{
    struct mailslot slot;

    for (int round = 0; round < 200; round++) {
        seeded_fill((uint8_t *)&slot, sizeof(slot));
        struct mailslot before = slot;

        enclave_serve(&slot);
        CHECK(slot.response.sequence == slot.request.sequence);
        CHECK(slot.response.status == MAILSLOT_BAD_MAGIC);
        CHECK(all_zero(slot.response.signatures, sizeof(slot.response.signatures)));
        CHECK(memcmp(&slot.request, &before.request, sizeof(slot.request)) == 0);
        CHECK(memcmp(slot.reserved, before.reserved, sizeof(slot.reserved)) == 0);
    }
}

static void info_reports_the_cpus_that_fit(void)
{
    const struct mailslot_cpu cpu = {MAILSLOT_SMRR_PRESENT, 0xbdc00000, 0xffe00800};

    CHECK(ask(MAILSLOT_INFO, 0).info.cpu_count == 0);
    enclave_record_cpu(1, MAILSLOT_MAX_CPUS + 1, cpu);
    enclave_record_cpu(MAILSLOT_MAX_CPUS, MAILSLOT_MAX_CPUS + 1, cpu);

    struct mailslot_info info = ask(MAILSLOT_INFO, 0).info;
    CHECK(info.cpu_count == MAILSLOT_MAX_CPUS + 1);
    CHECK(info.cpus[0].smrr == MAILSLOT_SMRR_UNSEEN);
    CHECK(memcmp(&info.cpus[1], &cpu, sizeof(cpu)) == 0);
}

static void a_withheld_key_says_why(void)
{
    enclave_withhold_key();
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_EXPOSED);
    CHECK(ask(MAILSLOT_INFO, 0).info.key_status == MAILSLOT_EXPOSED);
}

static void every_status_has_a_text(void)
{
    for (uint32_t status = MAILSLOT_OK; status <= MAILSLOT_EXPOSED; status++)
        CHECK(strcmp(enclave_status_text(status), "unknown status") != 0);
    CHECK(strcmp(enclave_status_text(MAILSLOT_BAD_SECRET + 1), "unknown status") == 0);
}

int main(void)
{
    RUN(refuses_a_bad_header);
    RUN(holds_counts_to_their_limits);
    RUN(a_wiped_key_is_gone);
    RUN(info_describes_the_build_and_counts_signatures);
    RUN(serves_a_pending_request_once);
    RUN(serves_across_the_sequence_wrapping);
    RUN(a_page_of_noise_changes_only_in_its_response);
    RUN(info_reports_the_cpus_that_fit);
    RUN(a_withheld_key_says_why);
    RUN(every_status_has_a_text);
    return 0;
}
