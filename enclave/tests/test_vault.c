/* Bits that flip while the key is at rest. */
#define _GNU_SOURCE
#include <string.h>

#include <enclave/keygen.h>

#include "../src/vault.h"
#include "support.h"

static void check_wiped_for_good(void)
{
    CHECK(vault_is_wiped());
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_TAMPERED);
    CHECK(ask(MAILSLOT_PUBLIC_KEY, 0).status == MAILSLOT_TAMPERED);
    CHECK(ask(MAILSLOT_INFO, 0).info.key_status == MAILSLOT_TAMPERED);
}

static void generate_key(void)
{
    CHECK(enclave_generate_key(&(struct enclave_noise){.read_clock = seeded_word}) == MAILSLOT_OK);
}

/* The canaries, the key, its check, and the records of them. */
static void any_flipped_bit_wipes_the_key(void)
{
    const struct mailslot_request request = make_request(MAILSLOT_SIGN, 1);

    generate_key();
    const struct vault sound = enclave_vault;
    for (size_t bit = 0; bit < 8 * sizeof(sound); bit++) {
        enclave_vault = sound;
        flip_bit(&enclave_vault, bit);
        CHECK(answer(&request).status == MAILSLOT_TAMPERED);
        CHECK(vault_is_wiped());
    }
    check_wiped_for_good();
    enclave_vault = sound;
    CHECK(answer(&request).status == MAILSLOT_OK);
}

static void every_operation_on_the_key_looks_for_damage(void)
{
    load_seeded_key();
    flip_bit(enclave_vault.words, 0);
    CHECK(ask(MAILSLOT_INFO, 0).info.key_status == MAILSLOT_TAMPERED);
    check_wiped_for_good();

    load_seeded_key();
    flip_bit(&enclave_vault.words[enclave_vault.place.value], 0);
    CHECK(ask(MAILSLOT_PUBLIC_KEY, 0).status == MAILSLOT_TAMPERED);
    check_wiped_for_good();
}

static void a_forged_record_does_not_help(void)
{
    enclave_vault.status = (struct mirrored){MAILSLOT_OK, ~(uint64_t)MAILSLOT_OK};
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_TAMPERED);

    load_seeded_key();
    enclave_vault.place = (struct mirrored){VAULT_WORDS - 1, ~(uint64_t)(VAULT_WORDS - 1)};
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_TAMPERED);
}

static void each_new_key_has_its_own_place_and_canary(void)
{
    bool used[VAULT_WORDS] = {false};
    size_t places = 0;

    for (int round = 0; round < 16; round++) {
        uint64_t last_canary = enclave_vault.words[0];

        generate_key();
        CHECK(enclave_vault.words[0] != last_canary);
        if (!used[enclave_vault.place.value])
            places++;
        used[enclave_vault.place.value] = true;
    }
    CHECK(places >= 14);
}

static void the_scalar_lies_whole_between_canaries_at_every_place(void)
{
    struct vault_key key = {0};
    const size_t margin = 4 * sizeof(uint64_t);

    seeded_fill(key.scalar, sizeof(key.scalar));
    for (uint32_t place = 0; place < VAULT_WORDS; place++) {
        const uint8_t *start = (const uint8_t *)enclave_vault.words;

        enclave_vault_store(&key, &(struct vault_layout){.canary = 0x5555, .place = place});
        const uint8_t *found =
            memmem(start, sizeof(enclave_vault.words), key.scalar, sizeof(key.scalar));
        CHECK(found && found >= start + margin);
        CHECK(found + sizeof(key) + margin <= start + sizeof(enclave_vault.words));
        CHECK(ask(MAILSLOT_PUBLIC_KEY, 0).status == MAILSLOT_OK);
    }
}

static void a_changed_image_lets_no_signature_out(void)
{
    uint32_t image[64];
    const size_t last = 8 * sizeof(image) - 1;

    seeded_fill((uint8_t *)image, sizeof(image));
    enclave_watch_image(image, sizeof(image));
    load_seeded_key();
    CHECK(ask(MAILSLOT_SIGN, 2).status == MAILSLOT_OK);
    flip_bit(image, last);
    CHECK(ask(MAILSLOT_SIGN, 2).status == MAILSLOT_TAMPERED);
    check_wiped_for_good();

    /* Two flips that a plain sum would miss. */
    image[0] = 0;
    image[2] = 0x80000000;
    enclave_watch_image(image, sizeof(image));
    load_seeded_key();
    flip_bit(&image[0], 31);
    flip_bit(&image[2], 31);
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_TAMPERED);
    enclave_watch_image(NULL, 0);
}

int main(void)
{
    RUN(any_flipped_bit_wipes_the_key);
    RUN(every_operation_on_the_key_looks_for_damage);
    RUN(a_forged_record_does_not_help);
    RUN(each_new_key_has_its_own_place_and_canary);
    RUN(the_scalar_lies_whole_between_canaries_at_every_place);
    RUN(a_changed_image_lets_no_signature_out);
    return 0;
}
