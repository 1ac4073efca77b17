/* The same work under two secrets must leave the same bytes on the stack. */
#include <string.h>

#include <enclave/keygen.h>
#include <sanitizer/asan_interface.h>

#include "../src/p256.h"
#include "support.h"

#define OWN_FRAME 64
#define COMPARED_SIZE 32768

static uint8_t scalar[ENCLAVE_SCALAR_SIZE];
static struct mailslot_request request;
static struct mailslot_response response;

static void (*volatile current_work)(void);
static uint8_t residue[COMPARED_SIZE];

/* Newer ASan moves frames off the stack, which hides their secrets and leaves changing pointers. */
const char *__asan_default_options(void)
{
    return "detect_stack_use_after_return=0";
}

/* Clears the stack below this frame, does the work, and copies what that left there. */
__attribute__((noinline, no_sanitize("address", "undefined"))) static void capture_residue(void)
{
    volatile uint8_t *below = (uint8_t *)__builtin_frame_address(0) - OWN_FRAME - COMPARED_SIZE;

    for (size_t i = 0; i < COMPARED_SIZE; i++)
        below[i] = 0;
    current_work();
    for (size_t i = 0; i < COMPARED_SIZE; i++)
        residue[i] = below[i];
}

__attribute__((noinline)) static void change_secret(void)
{
    seeded_fill(scalar, sizeof(scalar));
    CHECK(enclave_load_key(scalar) == MAILSLOT_OK);
}

static bool leaves_a_trace(void (*work)(void))
{
    static uint8_t first[COMPARED_SIZE];

    current_work = work;
    /* The dynamic linker leaves its own traces on a first call. */
    change_secret();
    capture_residue();

    change_secret();
    capture_residue();
    memcpy(first, residue, sizeof(first));

    change_secret();
    capture_residue();
    return memcmp(first, residue, sizeof(first)) != 0;
}

static void sign_without_wiping(void)
{
    CHECK(enclave_p256_sign(scalar, 1, request.digests, (struct serial){0}, response.signatures));
}

static void handle(void)
{
    enclave_handle(&request, &response);
    CHECK(response.status == MAILSLOT_OK);
}

static void load(void)
{
    CHECK(enclave_load_key(scalar) == MAILSLOT_OK);
}

static void generate(void)
{
    const struct enclave_noise noise = {.read_clock = seeded_word};

    CHECK(enclave_generate_key(&noise) == MAILSLOT_OK);
}

static void the_comparison_sees_an_unwiped_stack(void)
{
    CHECK(leaves_a_trace(sign_without_wiping));
}

static void no_secret_stays_on_the_stack(void)
{
    for (int operation = MAILSLOT_NOP; operation <= MAILSLOT_SIGN; operation++) {
        request = make_request((uint16_t)operation, operation == MAILSLOT_SIGN);
        CHECK(!leaves_a_trace(handle));
    }
    CHECK(!leaves_a_trace(load));
    CHECK(!leaves_a_trace(generate));
}

int main(void)
{
    request = make_request(MAILSLOT_SIGN, 1);
    RUN(the_comparison_sees_an_unwiped_stack);
    RUN(no_secret_stays_on_the_stack);
    return 0;
}
