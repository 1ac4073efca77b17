/* Bits that flip in the middle of signing. The linker puts these wrappers around the real steps. */
#include <string.h>

#include "../src/field.h"
#include "../src/invert.h"
#include "../src/scalar.h"
#include "../src/vault.h"
#include "support.h"

#define TRIALS 100

enum step {
    COORDINATE,
    MULTIPLICATION,
    DIVISION,
    NONCE,
    READING,
    KEY_COPY,
    STEPS
};

static uint32_t calls[STEPS];
static uint32_t faulty_call[STEPS];

static void maybe_flip(enum step step, void *result, size_t size)
{
    if (++calls[step] == faulty_call[step])
        flip_bit(result, seeded_word() % (8 * size));
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
#define WRAP(result, name, ...)                                                                    \
    result __real_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__)

WRAP(void, enclave_field_multiply, element product, const element left, const element right)
{
    __real_enclave_field_multiply(product, left, right);
    maybe_flip(COORDINATE, product, sizeof(element));
}

WRAP(void, enclave_invert, limb *inverse, const limb *value, const struct modulus *modulus)
{
    __real_enclave_invert(inverse, value, modulus);
    maybe_flip(DIVISION, inverse, NUMBER_SIZE);
}

WRAP(bool, enclave_nonce_derive, const uint8_t *scalar, const uint8_t *digest, struct serial serial,
     uint8_t *nonce)
{
    bool derived = __real_enclave_nonce_derive(scalar, digest, serial, nonce);

    maybe_flip(NONCE, nonce, ENCLAVE_SCALAR_SIZE);
    return derived;
}

WRAP(struct number, enclave_scalar_multiply, struct number left, struct number right)
{
    struct number product = __real_enclave_scalar_multiply(left, right);

    maybe_flip(MULTIPLICATION, &product, sizeof(product));
    return product;
}

WRAP(void, enclave_limbs_read, limb *value, const uint8_t *bytes)
{
    __real_enclave_limbs_read(value, bytes);
    maybe_flip(READING, value, NUMBER_SIZE);
}

WRAP(bool, enclave_p256_sign, uint8_t *scalar, uint32_t count, const void *digests,
     struct serial serial, void *signatures)
{
    maybe_flip(KEY_COPY, scalar, ENCLAVE_SCALAR_SIZE);
    return __real_enclave_p256_sign(scalar, count, digests, serial, signatures);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static struct mailslot_response answer_with_fault(const struct mailslot_request *request,
                                                  enum step step, uint32_t call)
{
    calls[step] = 0;
    faulty_call[step] = call;
    struct mailslot_response response = answer(request);
    faulty_call[step] = 0;
    return response;
}

/* A fault must end in a wiped key, or change nothing. Returns how many did the first. */
static uint32_t faults_caught(enum step step)
{
    const struct mailslot_request request = make_request(MAILSLOT_SIGN, 2);
    uint32_t caught = 0;

    load_seeded_key();
    const struct vault sound = enclave_vault;
    const struct mailslot_response right = answer_with_fault(&request, step, 0);
    const uint32_t total = calls[step];
    CHECK(right.status == MAILSLOT_OK && total > 0);

    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        enclave_vault = sound;
        struct mailslot_response got =
            answer_with_fault(&request, step, 1 + trial * total / TRIALS);

        if (got.status == MAILSLOT_OK) {
            CHECK(memcmp(got.signatures, right.signatures, sizeof(got.signatures)) == 0);
        } else {
            CHECK(got.status == MAILSLOT_TAMPERED && vault_is_wiped());
            caught++;
        }
    }
    return caught;
}

static void no_faulty_point_gives_a_signature(void)
{
    CHECK(faults_caught(COORDINATE) > TRIALS / 4);
}

static void no_faulty_number_gives_a_signature(void)
{
    CHECK(faults_caught(MULTIPLICATION) > TRIALS / 4);
    CHECK(faults_caught(DIVISION) > TRIALS / 4);
    CHECK(faults_caught(READING) > TRIALS / 4);
}

static void no_faulty_nonce_gives_a_signature(void)
{
    CHECK(faults_caught(NONCE) == TRIALS);
}

static void a_flip_in_the_working_copy_of_the_key_is_caught(void)
{
    CHECK(faults_caught(KEY_COPY) == TRIALS);
}

static void a_faulty_signer_gets_no_key(void)
{
    const uint8_t scalar[ENCLAVE_SCALAR_SIZE] = {1};

    calls[COORDINATE] = 0;
    faulty_call[COORDINATE] = 100;
    CHECK(enclave_load_key(scalar) == MAILSLOT_SELF_TEST_FAILED);
    CHECK(ask(MAILSLOT_SIGN, 1).status == MAILSLOT_SELF_TEST_FAILED);
    faulty_call[COORDINATE] = 0;
}

int main(void)
{
    RUN(no_faulty_point_gives_a_signature);
    RUN(no_faulty_number_gives_a_signature);
    RUN(no_faulty_nonce_gives_a_signature);
    RUN(a_flip_in_the_working_copy_of_the_key_is_caught);
    RUN(a_faulty_signer_gets_no_key);
    return 0;
}
