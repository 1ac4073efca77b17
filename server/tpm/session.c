/* The TSS's enhanced API does the cryptography. Its context holds the session's key and copies of
 * the secret, so a context serves one command, and tpm/tss_overrides.c wipes it as it is freed. */
#include "tpm/session.h"

#include "base/fail.h"

#include <tss2/tss2_esys.h>

#define NO_SESSIONS ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE

struct session {
    ESYS_CONTEXT *context;
    ESYS_TR handle;
};

/* Saved once, since a real TPM is slow to derive it and has room for only three objects. */
static TPMS_CONTEXT *salt_key;

static bool find_object(const struct session *session, TPM2_HANDLE handle, ESYS_TR *object)
{
    return chip_check("TPM2_ReadPublic",
                      Esys_TR_FromTPMPublic(session->context, handle, NO_SESSIONS, object));
}

static bool save_salt_key(const struct session *session)
{
    TPM2_HANDLE parent = 0;
    ESYS_TR key = ESYS_TR_NONE;
    GUARD(object_parent(&parent));
    bool saved = find_object(session, parent, &key) &&
                 chip_check("TPM2_ContextSave", Esys_ContextSave(session->context, key, &salt_key));
    chip_flush(parent);
    return saved;
}

static bool start(struct session *session, TPM2_SE type, TPMA_SESSION attributes)
{
    static const TPMT_SYM_DEF cipher = {TPM2_ALG_AES, {.aes = 128}, {.aes = TPM2_ALG_CFB}};
    ESYS_TR key = ESYS_TR_NONE;
    GUARD(chip_check("Esys_Initialize", Esys_Initialize(&session->context, chip_transport, NULL)));
    if (!salt_key)
        GUARD(save_salt_key(session));
    GUARD(chip_check("TPM2_ContextLoad", Esys_ContextLoad(session->context, salt_key, &key)));
    TSS2_RC code = Esys_StartAuthSession(session->context, key, ESYS_TR_NONE, NO_SESSIONS, NULL,
                                         type, &cipher, TPM2_ALG_SHA256, &session->handle);
    Esys_FlushContext(session->context, key);
    GUARD(chip_check("TPM2_StartAuthSession", code));
    /* This clears CONTINUESESSION, so the session ends with the first command that succeeds. */
    code = Esys_TRSess_SetAttributes(session->context, session->handle, attributes, UINT8_MAX);
    return chip_check("Esys_TRSess_SetAttributes", code);
}

static void finish(struct session *session, bool succeeded)
{
    if (!succeeded && session->handle != ESYS_TR_NONE)
        Esys_FlushContext(session->context, session->handle);
    Esys_Finalize(&session->context);
}

static bool create(struct session *session, TPM2_HANDLE parent, const TPM2B_PUBLIC *template,
                   const TPM2B_SENSITIVE_CREATE *secret, struct object *object)
{
    ESYS_TR under = ESYS_TR_NONE;
    TPM2B_PRIVATE *private = NULL;
    TPM2B_PUBLIC *public = NULL;
    /* The attribute names what the TPM does: it decrypts the command's first parameter. */
    GUARD(start(session, TPM2_SE_HMAC, TPMA_SESSION_DECRYPT));
    GUARD(find_object(session, parent, &under));
    TSS2_RC code = Esys_Create(session->context, under, session->handle, ESYS_TR_NONE, ESYS_TR_NONE,
                               secret, template, &(TPM2B_DATA){0}, &(TPML_PCR_SELECTION){0},
                               &private, &public, NULL, NULL, NULL);
    GUARD(chip_check("TPM2_Create", code));
    *object = (struct object){*public, *private};
    Esys_Free(private);
    Esys_Free(public);
    return true;
}

bool session_create(TPM2_HANDLE parent, const TPM2B_PUBLIC *template,
                    const TPM2B_SENSITIVE_CREATE *secret, struct object *object)
{
    struct session session = {.handle = ESYS_TR_NONE};
    bool created = create(&session, parent, template, secret, object);
    finish(&session, created);
    return created;
}

static bool unseal(struct session *session, TPM2_HANDLE sealed, const TPML_PCR_SELECTION *pcrs,
                   TPM2B_SENSITIVE_DATA *secret)
{
    ESYS_TR object = ESYS_TR_NONE;
    TPM2B_SENSITIVE_DATA *data = NULL;
    GUARD(start(session, TPM2_SE_POLICY, TPMA_SESSION_ENCRYPT));
    GUARD(find_object(session, sealed, &object));
    TSS2_RC code =
        Esys_PolicyPCR(session->context, session->handle, NO_SESSIONS, &(TPM2B_DIGEST){0}, pcrs);
    GUARD(chip_check("TPM2_PolicyPCR", code));
    code =
        Esys_Unseal(session->context, object, session->handle, ESYS_TR_NONE, ESYS_TR_NONE, &data);
    GUARD(chip_check("TPM2_Unseal", code));
    *secret = *data;
    Esys_Free(data);
    return true;
}

bool session_unseal(TPM2_HANDLE sealed, const TPML_PCR_SELECTION *pcrs,
                    TPM2B_SENSITIVE_DATA *secret)
{
    struct session session = {.handle = ESYS_TR_NONE};
    bool unsealed = unseal(&session, sealed, pcrs, secret);
    finish(&session, unsealed);
    return unsealed;
}
