#include "kernel_model.h"

static void watch_model(bool refuses)
{
    load_seeded_key();
    boot_model(refuses);
    CHECK(call(MONITOR_ENROL, &model_kernel, sizeof(model_kernel)).status == MAILSLOT_OK);
    while (slice(1).state != MONITOR_WATCHING)
        continue;
}

static struct monitor_statement statement_for(uint8_t nonce)
{
    struct monitor_statement statement;
    const struct mailslot_response response =
        call(MONITOR_VERDICT, (uint8_t[MONITOR_NONCE_SIZE]){nonce}, MONITOR_NONCE_SIZE);

    CHECK(response.status == MAILSLOT_OK);
    memcpy(&statement, response.signatures, sizeof(statement));
    return statement;
}

static void a_changed_byte_is_found_within_one_pass_and_never_forgotten(void)
{
    static const uint32_t places[] = {0, SHORT_LABEL + 2, PAGE + 3, TEXT_PAGES * PAGE - 1,
                                      RODATA + 2 * PAGE + 77};

    for (uint32_t i = 0; i < sizeof(places) / sizeof(places[0]); i++) {
        watch_model(true);
        CHECK(slice(PAGES + i).changed_pages == 0);
        ram[places[i]] ^= 1;
        CHECK(slice(PAGES).changed_pages == 1);
        ram[places[i]] ^= 1;
        CHECK(slice(2 * PAGES).changed_pages == 1);
        CHECK(statement_for(1).changes[0] == places[i] / PAGE * PAGE);
        CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_KERNEL_CHANGED);
    }
}

static void what_linux_patches_in_is_no_change(void)
{
    static const char *const calls[] = {"0f1f440000", "2e2e2e31c0"};

    watch_model(true);
    ram[RODATA - 1] ^= 1; /* in the gap that it frees */
    ram[SHORT_LABEL] = 0xeb;
    ram[SHORT_LABEL + 1] = LABELS_TARGET - SHORT_LABEL - 2;
    put_branch(LABEL_ACROSS_PAGES, 0xe9, LABELS_TARGET);
    put_branch(CALL_SITE, 0xe8, 3 * PAGE);
    put_branch(TRAMPOLINE, 0xe9, 4 * PAGE);
    CHECK(slice(PAGES).changed_pages == 0);
    for (size_t i = 0; i < 2; i++) {
        from_hex(ram + CALL_SITE, 5, calls[i]);
        CHECK(slice(PAGES).changed_pages == 0);
    }
}

static void anything_else_at_a_site_is_named(void)
{
    static const uint32_t wrong[][3] = {
        {LABEL_ACROSS_PAGES, 0xe9, LABELS_TARGET + 1},
        {LABEL_ACROSS_PAGES, 0xe8, LABELS_TARGET},
        {CALL_SITE, 0xe8, TEXT_PAGES * PAGE},
        {CALL_SITE, 0xe9, 0},
        {TRAMPOLINE, 0xe9, UINT32_MAX},
        {TRAMPOLINE, 0xc3, 0},
    };

    for (size_t i = 0; i < sizeof(wrong) / sizeof(wrong[0]); i++) {
        watch_model(false);
        put_branch(wrong[i][0], (uint8_t)wrong[i][1], wrong[i][2]);
        CHECK(slice(PAGES).changed_pages == 1);
        CHECK(statement_for(1).changes[0] == wrong[i][0]);
        CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_OK);
    }
}

static void a_half_done_patch_is_waited_for_but_not_for_ever(void)
{
    watch_model(false);
    ram[CALL_SITE] = 0xcc;
    const uint64_t stuck = slice(PAGES).checked;
    CHECK(slice(PAGES).checked == stuck);
    ram[CALL_SITE] = 0xe8;
    CHECK(slice(PAGES).changed_pages == 0);
    ram[CALL_SITE] = 0xcc;
    for (int i = 0; i < 99; i++)
        CHECK(slice(PAGES).changed_pages == 0);
    CHECK(slice(PAGES).changed_pages == 1);
}

static void a_patch_may_be_under_way_during_the_enrolment(void)
{
    boot_model(false);
    ram[SHORT_LABEL] = ram[LABEL_ACROSS_PAGES] = 0xcc;
    CHECK(call(MONITOR_ENROL, &model_kernel, sizeof(model_kernel)).status == MAILSLOT_OK);
    CHECK(slice(2 * PAGES).state == MONITOR_ENROLLING);
    ram[SHORT_LABEL] = 0x66;
    ram[LABEL_ACROSS_PAGES] = 0x0f;
    const struct monitor_progress progress = slice(2 * PAGES);
    CHECK(progress.checked == PAGES && progress.changed_pages == 0);
}

static void signing_waits_for_the_enrolment_and_needs_slices(void)
{
    load_seeded_key();
    boot_model(true);
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_NOT_ENROLLED);
    CHECK(call(MONITOR_ENROL, &model_kernel, sizeof(model_kernel)).status == MAILSLOT_OK);
    CHECK(slice(PAGES).signing == MAILSLOT_NOT_ENROLLED);
    CHECK(slice(1).signing == MAILSLOT_OK);
    CHECK(monitor_permit(MONITOR_SIGNATURE_CREDIT - 2) == MAILSLOT_OK);
    CHECK(ask(MAILSLOT_SIGN, 2).status == MAILSLOT_OK);
    CHECK(slice(0).signing == MAILSLOT_MONITOR_STALLED);
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_MONITOR_STALLED);
    slice(1);
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_OK);
}

static void only_one_enrolment_of_listed_ram_is_taken(void)
{
    static const struct monitor_range wrong[] = {
        {RAM_START - PAGE, 2ULL * PAGE},       {RAM_START + RODATA, sizeof(ram)},
        {RAM_START + RODATA, -(uint64_t)PAGE}, {-(uint64_t)PAGE, RAM_START + 2ULL * PAGE},
        {RAM_START + RODATA + 1, PAGE},        {0, 0},
    };

    boot_model(false);
    for (size_t field = 0; field < 5; field++) {
        for (size_t i = 0; i < sizeof(wrong) / sizeof(wrong[0]); i++) {
            struct monitor_range ranges[5];

            memcpy(ranges, &model_kernel, sizeof(ranges));
            ranges[field] = wrong[i];
            CHECK(call(MONITOR_ENROL, ranges, sizeof(ranges)).status == MAILSLOT_BAD_RANGE);
        }
    }
    CHECK(call(MONITOR_ENROL, &model_kernel, sizeof(model_kernel)).status == MAILSLOT_OK);
    CHECK(call(MONITOR_ENROL, &model_kernel, sizeof(model_kernel)).status == MAILSLOT_ENROLLED);
    CHECK(call(MONITOR_SLICE, &(uint32_t){MONITOR_MAX_SLICE + 1}, 4).status == MAILSLOT_BAD_COUNT);
}

static void a_verdict_counts_only_the_pages_after_its_nonce(void)
{
    watch_model(false);
    slice(PAGES);
    CHECK(statement_for(1).checked_since_nonce == 0);
    slice(4);
    CHECK(statement_for(1).checked_since_nonce == 4);
    CHECK(statement_for(2).checked_since_nonce == 0);
    CHECK(statement_for(1).checked_since_nonce == 0);
}

int main(void)
{
    RUN(a_changed_byte_is_found_within_one_pass_and_never_forgotten);
    RUN(what_linux_patches_in_is_no_change);
    RUN(anything_else_at_a_site_is_named);
    RUN(a_half_done_patch_is_waited_for_but_not_for_ever);
    RUN(a_patch_may_be_under_way_during_the_enrolment);
    RUN(signing_waits_for_the_enrolment_and_needs_slices);
    RUN(only_one_enrolment_of_listed_ram_is_taken);
    RUN(a_verdict_counts_only_the_pages_after_its_nonce);
    return 0;
}
