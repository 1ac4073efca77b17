#include "key.h"

#include <string.h>

#include <bearssl.h>

#include <enclave/platform.h>

#include "image_checksum.h"
#include "p256.h"
#include "wipe.h"

SECRET_FRAME enum mailslot_status enclave_key_install(const uint8_t scalar[ENCLAVE_SCALAR_SIZE],
                                                      uint32_t entropy_sources,
                                                      const struct vault_layout *layout)
{
    struct vault_key key = {.entropy_sources = entropy_sources};

    if (!enclave_p256_self_test())
        return enclave_vault_wipe(MAILSLOT_SELF_TEST_FAILED);
    memcpy(key.scalar, scalar, sizeof(key.scalar));
    if (!enclave_p256_public_key(key.scalar, key.point))
        return enclave_vault_wipe(MAILSLOT_KEY_CORRUPT);
    enclave_vault_store(&key, layout);
    return MAILSLOT_OK;
}

/* A loaded key comes with no noise, but it is in a process whose addresses the kernel has drawn. */
static struct vault_layout layout_from_addresses(void)
{
    struct vault_layout layout;
    const uintptr_t addresses[] = {(uintptr_t)&enclave_vault, (uintptr_t)&layout};
    br_hmac_drbg_context generator;

    br_hmac_drbg_init(&generator, &br_sha256_vtable, addresses, sizeof(addresses));
    br_hmac_drbg_generate(&generator, &layout, sizeof(layout));
    layout.first_serial = (struct serial){0};
    return layout;
}

enum mailslot_status enclave_load_key(const uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    const struct vault_layout layout = layout_from_addresses();
    enum mailslot_status status = enclave_key_install(scalar, 0, &layout);

    enclave_wipe_stack();
    return status;
}

void enclave_wipe_key(void)
{
    enclave_vault_wipe(MAILSLOT_NO_KEY);
}

void enclave_withhold_key(void)
{
    enclave_vault_wipe(MAILSLOT_EXPOSED);
}

SECRET_FRAME static void describe(struct mailslot_info *info)
{
    struct vault_key key;
    struct vault_count made = {0};

    info->key_status = enclave_vault_open(&key, &made);
    if (info->key_status == MAILSLOT_OK) {
        info->entropy_sources = key.entropy_sources;
        info->signatures = made.signatures;
    }
}

void enclave_key_describe(struct mailslot_info *info)
{
    describe(info);
    enclave_wipe_stack();
}

SECRET_FRAME static enum mailslot_status copy_point(uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    struct vault_key key;
    struct vault_count made = {0};
    enum mailslot_status status = enclave_vault_open(&key, &made);

    if (status == MAILSLOT_OK)
        memcpy(point, key.point, sizeof(key.point));
    return status;
}

enum mailslot_status enclave_key_public(uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE])
{
    enum mailslot_status status = copy_point(point);

    enclave_wipe_stack();
    return status;
}

SECRET_FRAME static enum mailslot_status sign_all(uint32_t count,
                                                  const uint8_t digests[][MAILSLOT_DIGEST_SIZE],
                                                  uint8_t signatures[][MAILSLOT_SIGNATURE_SIZE])
{
    struct vault_key key;
    struct vault_count made = {0};
    enum mailslot_status status = enclave_vault_open(&key, &made);
    if (status != MAILSLOT_OK)
        return status;

    /* With the serial no nonce comes twice. A right and a faulty signature that shared one would
     * give the key away. */
    const struct serial serial = serial_after(made.first_serial, made.signatures);
    const bool succeeded = enclave_p256_sign(key.scalar, count, digests, serial, signatures);

    /* Last, so that a bit which flips during the work is seen before anything leaves. */
    if (!succeeded || !enclave_vault_key_intact(&key) || !enclave_image_intact()) {
        enclave_wipe(signatures, count * sizeof(signatures[0]));
        return enclave_vault_wipe(MAILSLOT_TAMPERED);
    }
    enclave_vault_set_signatures(made.signatures + count);
    return MAILSLOT_OK;
}

enum mailslot_status enclave_key_sign(uint32_t count, const uint8_t digests[][MAILSLOT_DIGEST_SIZE],
                                      uint8_t signatures[][MAILSLOT_SIGNATURE_SIZE])
{
    enum mailslot_status status = sign_all(count, digests, signatures);

    enclave_wipe_stack();
    return status;
}
