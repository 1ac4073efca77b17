#include "guard_model.h"

static uint16_t unlock_with(const uint8_t *scalar, uint8_t ends_enrolment)
{
    const struct guard_request asked = unlock_request(scalar, ends_enrolment);

    return send(&asked);
}

static void boot_and_lock(void)
{
    boot_guard();
    CHECK(act(GUARD_ENROL) == MAILSLOT_OK);
    CHECK(act(GUARD_LOCK) == MAILSLOT_OK && seen.state == GUARD_LOCKED);
}

static void the_same_key_comes_back_and_counts_on(void)
{
    boot_guard();
    CHECK(act(GUARD_ENROL) == MAILSLOT_OK);
    enclave_vault.first_serial[1] = (struct mirrored){7, ~(uint64_t)7};

    const struct mailslot_response before = ask(MAILSLOT_PUBLIC_KEY, 0);
    uint8_t last_exchange[MAILSLOT_PUBLIC_KEY_SIZE] = {0};

    for (uint64_t sleeps = 0; sleeps < 3; sleeps++) {
        const int earlier = write_backs;

        CHECK(act(GUARD_LOCK) == MAILSLOT_OK && vault_is_wiped() && write_backs > earlier);
        CHECK(memcmp(seen.exchange, last_exchange, sizeof(last_exchange)) != 0);
        memcpy(last_exchange, seen.exchange, sizeof(last_exchange));
        CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_LOCKED);
        CHECK(act(GUARD_LOCK) == MAILSLOT_OK);
        CHECK(unlock_with(tpm_scalar, 0) == MAILSLOT_OK && seen.state == GUARD_UNLOCKED);
        CHECK(all_zero(&guard_wrapped.sealed, sizeof(guard_wrapped.sealed)));
        CHECK(!memcmp(ask(MAILSLOT_PUBLIC_KEY, 0).public_key, before.public_key, 65));
        CHECK(ask(MAILSLOT_INFO, 0).info.signatures == sleeps);
        CHECK(enclave_vault.first_serial[1].value == 7);

        const struct mailslot_request request = make_request(MAILSLOT_SIGN, 1);
        CHECK(openssl_verifies(request.digests[0], answer(&request).signatures[0]));
    }
}

static void a_wrong_secret_loses_nothing_and_ends_no_enrolment(void)
{
    boot_and_lock();
    CHECK(unlock_with(own_scalar, 1) == MAILSLOT_BAD_SECRET && seen.state == GUARD_LOCKED);
    CHECK(vault_is_wiped() && act(GUARD_ENROL) == MAILSLOT_BAD_ACTION);
    CHECK(unlock_with(tpm_scalar, 1) == MAILSLOT_OK && seen.state == GUARD_UNENROLLED);
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_OK);
}

static void a_damaged_wrapped_key_is_refused(void)
{
    uint8_t *bytes = (uint8_t *)&guard_wrapped;

    boot_and_lock();
    for (size_t at = offsetof(struct wrapped_key, sealed); at < sizeof(guard_wrapped); at += 7) {
        flip_bit(bytes + at, at % 8);
        CHECK(unlock_with(tpm_scalar, 0) == MAILSLOT_BAD_SECRET && vault_is_wiped());
        flip_bit(bytes + at, at % 8);
    }
    CHECK(unlock_with(tpm_scalar, 0) == MAILSLOT_OK);
}

static void a_lock_makes_an_unsent_unlock_useless(void)
{
    boot_and_lock();

    const struct guard_request asked = unlock_request(tpm_scalar, 0);
    CHECK(act(GUARD_LOCK) == MAILSLOT_OK && all_zero(seen.channel, sizeof(seen.channel)));
    CHECK(send(&asked) == MAILSLOT_BAD_ACTION);
    CHECK(act(GUARD_OPEN_CHANNEL) == MAILSLOT_OK && send(&asked) == MAILSLOT_BAD_ACTION);
}

static void only_one_point_of_the_curve_is_pinned(void)
{
    boot_guard();
    CHECK(send(&(struct guard_request){GUARD_ENROL, .point = {4, 1}}) == MAILSLOT_BAD_ACTION);
    CHECK(act(GUARD_ENROL) == MAILSLOT_OK);
    CHECK(act(GUARD_ENROL) == MAILSLOT_BAD_ACTION);
}

static void a_key_that_cannot_be_wrapped_is_wiped(void)
{
    boot_guard();
    CHECK(act(GUARD_LOCK) == MAILSLOT_OK && seen.state == GUARD_DELETED && vault_is_wiped());
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_DELETED);

    boot_guard();
    CHECK(act(GUARD_ENROL) == MAILSLOT_OK);
    flip_bit(guard_wrapped.tpm_key, 100);
    CHECK(act(GUARD_LOCK) == MAILSLOT_OK && seen.state == GUARD_DELETED && vault_is_wiped());
}

static void deletion_is_for_good(void)
{
    boot_and_lock();

    const struct guard_request asked = unlock_request(tpm_scalar, 0);
    CHECK(act(GUARD_DELETE) == MAILSLOT_OK && seen.state == GUARD_DELETED);
    CHECK(all_zero(&guard_wrapped.sealed, sizeof(guard_wrapped.sealed)));
    CHECK(send(&asked) == MAILSLOT_BAD_ACTION && act(GUARD_ENROL) == MAILSLOT_BAD_ACTION);
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_DELETED);
}

static void a_flipped_bit_in_its_code_wipes_the_key(void)
{
    boot_guard();
    flip_bit(code, 77);
    CHECK(act(GUARD_ENROL) == MAILSLOT_TAMPERED && vault_is_wiped());
}

int main(void)
{
    RUN(the_same_key_comes_back_and_counts_on);
    RUN(a_wrong_secret_loses_nothing_and_ends_no_enrolment);
    RUN(a_damaged_wrapped_key_is_refused);
    RUN(a_lock_makes_an_unsent_unlock_useless);
    RUN(only_one_point_of_the_curve_is_pinned);
    RUN(a_key_that_cannot_be_wrapped_is_wiped);
    RUN(deletion_is_for_good);
    RUN(a_flipped_bit_in_its_code_wipes_the_key);
    return 0;
}
