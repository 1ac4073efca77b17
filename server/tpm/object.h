/* Keys and sealed data in the TPM, and the files that hold them, encrypted, in between. */
#ifndef TPM_OBJECT_H
#define TPM_OBJECT_H

#include "tpm/chip.h"

/* Without NODA, a few power cuts would lock the TPM out. */
#define OBJECT_BOUND (TPMA_OBJECT_FIXEDTPM | TPMA_OBJECT_FIXEDPARENT | TPMA_OBJECT_NODA)
#define OBJECT_GENERATED_INSIDE                                                                    \
    (OBJECT_BOUND | TPMA_OBJECT_SENSITIVEDATAORIGIN | TPMA_OBJECT_USERWITHAUTH)

struct object {
    TPM2B_PUBLIC public;
    TPM2B_PRIVATE private;
};

TPM2B_PUBLIC object_signing_template(TPMA_OBJECT more);

/* A primary key comes from its hierarchy's seed, so it is the same each time and needs no file. */
bool object_primary(TPMI_RH_HIERARCHY hierarchy, const TPM2B_PUBLIC *template, TPM2_HANDLE *handle,
                    TPM2B_PUBLIC *public);
bool object_parent(TPM2_HANDLE *parent);

bool object_create(TPM2_HANDLE parent, const TPM2B_PUBLIC *template, struct object *object);
bool object_load(const struct object *object, TPM2_HANDLE *handle);

/* The public part and then the private one, each as tpm2-tools stores it. */
bool object_read(const char *path, struct object *object);
bool object_write(const char *path, const struct object *object);

#endif
