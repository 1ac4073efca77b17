#include "tpm/object.h"

#include "base/fail.h"
#include "base/scope.h"

#include <fcntl.h>
#include <limits.h>
#include <tss2/tss2_mu.h>

static const TPM2B_DATA no_data;
static const TPML_PCR_SELECTION no_pcrs;

static TPM2B_PUBLIC curve_template(TPMA_OBJECT attributes)
{
    return (TPM2B_PUBLIC){.publicArea = {
                              .type = TPM2_ALG_ECC,
                              .nameAlg = TPM2_ALG_SHA256,
                              .objectAttributes = OBJECT_GENERATED_INSIDE | attributes,
                              .parameters.eccDetail = {.symmetric.algorithm = TPM2_ALG_NULL,
                                                       .scheme.scheme = TPM2_ALG_NULL,
                                                       .curveID = TPM2_ECC_NIST_P256,
                                                       .kdf.scheme = TPM2_ALG_NULL},
                          }};
}

TPM2B_PUBLIC object_signing_template(TPMA_OBJECT more)
{
    TPM2B_PUBLIC template = curve_template(TPMA_OBJECT_SIGN_ENCRYPT | more);
    template.publicArea.parameters.eccDetail.scheme =
        (TPMT_ECC_SCHEME){TPM2_ALG_ECDSA, {.ecdsa = {TPM2_ALG_SHA256}}};
    return template;
}

bool object_primary(TPMI_RH_HIERARCHY hierarchy, const TPM2B_PUBLIC *template, TPM2_HANDLE *handle,
                    TPM2B_PUBLIC *public)
{
    *public = (TPM2B_PUBLIC){0};
    return CHIP_CALL(CreatePrimary, hierarchy, &chip_no_password, &(TPM2B_SENSITIVE_CREATE){0},
                     template, &no_data, &no_pcrs, handle, public, &(TPM2B_CREATION_DATA){0},
                     &(TPM2B_DIGEST){0}, &(TPMT_TK_CREATION){0}, &(TPM2B_NAME){0}, NULL);
}

bool object_parent(TPM2_HANDLE *parent)
{
    TPM2B_PUBLIC template = curve_template(TPMA_OBJECT_RESTRICTED | TPMA_OBJECT_DECRYPT);
    template.publicArea.parameters.eccDetail.symmetric =
        (TPMT_SYM_DEF_OBJECT){TPM2_ALG_AES, {.aes = 128}, {.aes = TPM2_ALG_CFB}};
    return object_primary(TPM2_RH_OWNER, &template, parent, &(TPM2B_PUBLIC){0});
}

bool object_create(TPM2_HANDLE parent, const TPM2B_PUBLIC *template, struct object *object)
{
    *object = (struct object){0};
    return CHIP_CALL(Create, parent, &chip_no_password, &(TPM2B_SENSITIVE_CREATE){0}, template,
                     &no_data, &no_pcrs, &object->private, &object->public,
                     &(TPM2B_CREATION_DATA){0}, &(TPM2B_DIGEST){0}, &(TPMT_TK_CREATION){0}, NULL);
}

/* The parent goes at once: the kernel swaps each loaded object in and out for every command. */
bool object_load(const struct object *object, TPM2_HANDLE *handle)
{
    TPM2_HANDLE parent = 0;
    GUARD(object_parent(&parent));
    bool loaded = CHIP_CALL(Load, parent, &chip_no_password, &object->private, &object->public,
                            handle, &(TPM2B_NAME){0}, NULL);
    chip_flush(parent);
    return loaded;
}

bool object_read(const char *path, struct object *object)
{
    uint8_t bytes[sizeof *object];
    size_t at = 0;
    SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, bytes, sizeof bytes);
    if (size < 0)
        return fail_errno("cannot read the key %s", path);
    *object = (struct object){0};
    if (Tss2_MU_TPM2B_PUBLIC_Unmarshal(bytes, (size_t)size, &at, &object->public) ||
        Tss2_MU_TPM2B_PRIVATE_Unmarshal(bytes, (size_t)size, &at, &object->private) ||
        at != (size_t)size)
        return fail("%s is not a TPM's key; `smmlab-tpm keygen` makes one", path);
    return true;
}

bool object_write(const char *path, const struct object *object)
{
    uint8_t bytes[sizeof *object];
    char temporary[PATH_MAX];
    size_t size = 0;
    if (Tss2_MU_TPM2B_PUBLIC_Marshal(&object->public, bytes, sizeof bytes, &size) ||
        Tss2_MU_TPM2B_PRIVATE_Marshal(&object->private, bytes, sizeof bytes, &size))
        return fail("cannot encode the key");
    if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= (int)sizeof temporary)
        return fail("the key's path is too long");
    SCOPED_FD fd = mkstemp(temporary);
    if (fd < 0)
        return fail_errno("cannot write %s", path);
    if (write(fd, bytes, size) != (ssize_t)size || fsync(fd) || rename(temporary, path)) {
        fail_errno("cannot write %s", path);
        unlink(temporary);
        return false;
    }
    return true;
}
