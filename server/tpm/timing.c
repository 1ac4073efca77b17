/* The operations of McCune and others (2008). Each has loaded only the objects that it needs. */
#include "tpm/timing.h"

#include "base/clock.h"
#include "base/fail.h"
#include "base/text.h"
#include "tpm/attestation.h"
#include "tpm/key.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    DEBUG_PCR = 16, /* the one that is there to be spoiled */
    MIN_CALLS = 3,
};

static TPM2_HANDLE parent;
static struct key key;
static const uint8_t data[ENCLAVE_SCALAR_SIZE] = {1};

static bool open_sealed(void)
{
    return key_open(&sealed_holder, NULL, &key);
}

static bool open_resident(void)
{
    return key_open(&resident_holder, NULL, &key);
}

static bool open_attestation_key(void)
{
    return attestation_key(&key.handle, &(TPM2B_PUBLIC){0});
}

static bool extend(void)
{
    static const TPML_DIGEST_VALUES digests = {1, {{.hashAlg = TPM2_ALG_SHA256}}};
    return CHIP_CALL(PCR_Extend, DEBUG_PCR, &chip_no_password, &digests, NULL);
}

static bool get_random(void)
{
    TPM2B_DIGEST bytes = {0};
    GUARD(CHIP_CALL(GetRandom, NULL, sizeof data, &bytes, NULL));
    if (bytes.size != sizeof data)
        return fail("the TPM gave only %u random bytes", bytes.size);
    return true;
}

static bool seal(void)
{
    return sealed_seal(parent, data, &(struct object){0});
}

static bool unseal(void)
{
    uint8_t secret[ENCLAVE_SCALAR_SIZE];
    return sealed_unseal(key.handle, secret);
}

static bool quote(void)
{
    return attestation_quote(key.handle, &(TPM2B_DATA){.size = sizeof data}, &(TPM2B_ATTEST){0},
                             &(TPMT_SIGNATURE){0});
}

static bool sign(void)
{
    uint8_t signature[MAILSLOT_SIGNATURE_SIZE];
    return resident_holder.sign(key.handle, data, signature);
}

static bool generate(void)
{
    return sealed_holder.create(parent, &(struct object){0});
}

static bool use(void)
{
    uint8_t signature[MAILSLOT_SIGNATURE_SIZE];
    return sealed_holder.sign(key.handle, data, signature);
}

static bool use_and_reseal(void)
{
    GUARD(use());
    return seal();
}

static const struct operation {
    const char *name;
    bool (*call)(void);
    bool (*open_key)(void);
    bool needs_parent;
} operations[] = {
    {"extend", extend, NULL, false},
    {"get-random", get_random, NULL, false},
    {"seal", seal, NULL, true},
    {"unseal", unseal, open_sealed, false},
    {"quote", quote, open_attestation_key, false},
    {"sign", sign, open_resident, false},
    {"gen", generate, NULL, true},
    {"use", use, open_sealed, false},
    {"use-reseal", use_and_reseal, open_sealed, true},
};

static bool repeat(const struct operation *operation, unsigned milliseconds)
{
    if (operation->open_key)
        GUARD(operation->open_key());
    if (operation->needs_parent)
        GUARD(object_parent(&parent));
    GUARD(operation->call());
    int64_t began = clock_ns(), spent = 0;
    unsigned calls = 0;
    for (; calls < MIN_CALLS || spent < (int64_t)milliseconds * 1000000; calls++) {
        GUARD(operation->call());
        spent = clock_ns() - began;
    }
    printf("{\"calls\": %u, \"nanoseconds\": %" PRId64 "}\n", calls, spent);
    return true;
}

bool timing_print(const char *operation, unsigned milliseconds)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (strcmp(operation, operations[i].name) != 0)
            continue;
        bool timed = repeat(&operations[i], milliseconds);
        if (key.handle)
            chip_flush(key.handle);
        if (parent)
            chip_flush(parent);
        return timed;
    }
    return fail("there is no operation '%s'", operation);
}
