#include "vault.h"

#include <string.h>

#include <bearssl.h>

#include "compare.h"
#include "wipe.h"

#define KEY_WORDS (sizeof(struct vault_key) / sizeof(uint64_t))
#define MARGIN_WORDS 4 /* the fewest canaries on each side */
#define LAST_PLACE (VAULT_WORDS - MARGIN_WORDS - KEY_WORDS)

_Static_assert(sizeof(struct vault_key) % sizeof(uint64_t) == 0, "the key fills whole words");

struct vault enclave_vault = {.status = {MAILSLOT_NO_KEY, ~(uint64_t)MAILSLOT_NO_KEY}};

static struct mirrored mirror(uint64_t value)
{
    return (struct mirrored){value, ~value};
}

/* Reads the value once, so that what is checked is what is used. */
static bool read_mirrored(const volatile struct mirrored *number, uint64_t *value)
{
    *value = number->value;
    return *value == ~number->complement;
}

static void compute_check(const struct vault_key *key, uint8_t check[MAILSLOT_HASH_SIZE])
{
    br_sha256_context hash;

    br_sha256_init(&hash);
    br_sha256_update(&hash, key, offsetof(struct vault_key, check));
    br_sha256_out(&hash, check);
}

bool enclave_vault_key_intact(const struct vault_key *key)
{
    uint8_t check[MAILSLOT_HASH_SIZE];

    compute_check(key, check);
    return enclave_secrets_equal(check, key->check, sizeof(check));
}

static bool canaries_intact(size_t place, uint64_t canary)
{
    uint64_t flipped = 0;

    for (size_t i = 0; i < place; i++)
        flipped |= enclave_vault.words[i] ^ canary;
    for (size_t i = place + KEY_WORDS; i < VAULT_WORDS; i++)
        flipped |= enclave_vault.words[i] ^ canary;
    return flipped == 0;
}

void enclave_vault_store(struct vault_key *key, const struct vault_layout *layout)
{
    size_t place = MARGIN_WORDS + layout->place % (LAST_PLACE - MARGIN_WORDS + 1);

    compute_check(key, key->check);
    for (size_t i = 0; i < VAULT_WORDS; i++)
        enclave_vault.words[i] = layout->canary;
    memcpy(&enclave_vault.words[place], key, sizeof(*key));
    enclave_vault.place = mirror(place);
    enclave_vault.canary = mirror(layout->canary);
    enclave_vault.signatures = mirror(0);
    enclave_vault.first_serial[0] = mirror(layout->first_serial.low);
    enclave_vault.first_serial[1] = mirror(layout->first_serial.high);
    enclave_vault.status = mirror(MAILSLOT_OK);
}

enum mailslot_status enclave_vault_open(struct vault_key *key, struct vault_count *count)
{
    uint64_t status = 0, place = 0, canary = 0;

    if (!read_mirrored(&enclave_vault.status, &status))
        return enclave_vault_wipe(MAILSLOT_TAMPERED);
    if (status != MAILSLOT_OK)
        return (enum mailslot_status)status;
    if (!read_mirrored(&enclave_vault.place, &place) || place > LAST_PLACE ||
        !read_mirrored(&enclave_vault.canary, &canary) ||
        !read_mirrored(&enclave_vault.signatures, &count->signatures) ||
        !read_mirrored(&enclave_vault.first_serial[0], &count->first_serial.low) ||
        !read_mirrored(&enclave_vault.first_serial[1], &count->first_serial.high) ||
        !canaries_intact((size_t)place, canary))
        return enclave_vault_wipe(MAILSLOT_TAMPERED);

    memcpy(key, &enclave_vault.words[place], sizeof(*key));
    if (!enclave_vault_key_intact(key))
        return enclave_vault_wipe(MAILSLOT_TAMPERED);
    return MAILSLOT_OK;
}

void enclave_vault_set_signatures(uint64_t signatures)
{
    enclave_vault.signatures = mirror(signatures);
}

enum mailslot_status enclave_vault_wipe(enum mailslot_status reason)
{
    enclave_wipe(&enclave_vault, sizeof(enclave_vault));
    enclave_vault.status = mirror(reason);
    return reason;
}
