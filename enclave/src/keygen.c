#include <bearssl.h>

#include "entropy.h"
#include "key.h"
#include "wipe.h"

/* One candidate in 2^32 is out of range. */
#define CANDIDATES 4

SECRET_FRAME static enum mailslot_status derive_key(const struct enclave_noise *noise,
                                                    const uint8_t *lasting)
{
    uint8_t seed[ENCLAVE_SEED_SIZE];
    uint32_t sources = enclave_entropy_gather(noise, seed);
    if (!sources)
        return enclave_vault_wipe(MAILSLOT_NO_ENTROPY);

    enum mailslot_status status = MAILSLOT_KEY_CORRUPT;
    br_hmac_drbg_context generator;
    struct vault_layout layout;
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];

    br_hmac_drbg_init(&generator, &br_sha256_vtable, seed, sizeof(seed));
    br_hmac_drbg_generate(&generator, &layout, sizeof(layout));
    if (lasting)
        return enclave_key_install(lasting, sources, &layout);
    for (int i = 0; i < CANDIDATES && status == MAILSLOT_KEY_CORRUPT; i++) {
        br_hmac_drbg_generate(&generator, scalar, sizeof(scalar));
        status = enclave_key_install(scalar, sources, &layout);
    }
    return status;
}

enum mailslot_status enclave_keep_lasting_key(const struct enclave_noise *noise,
                                              const uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    enum mailslot_status status = derive_key(noise, scalar);

    enclave_wipe_stack();
    return status;
}

enum mailslot_status enclave_generate_key(const struct enclave_noise *noise)
{
    return enclave_keep_lasting_key(noise, NULL);
}
