/* The module's life, and its table of functions. */
#include "pkcs11/module.h"

#include <string.h>
#include <unistd.h>

enum {
    VERSION_MAJOR = 2,
    VERSION_MINOR = 40
};

static pid_t initializer;

CK_RV return_list(CK_ULONG *items, CK_ULONG *room, const CK_ULONG *list, CK_ULONG count)
{
    if (!room)
        return CKR_ARGUMENTS_BAD;
    bool fits = items && *room >= count;
    *room = count;
    if (!items)
        return CKR_OK;
    if (!fits)
        return CKR_BUFFER_TOO_SMALL;
    memcpy(items, list, count * sizeof *list);
    return CKR_OK;
}

void set_text(unsigned char *field, size_t size, const char *text)
{
    memset(field, ' ', size);
    memcpy(field, text, strnlen(text, size));
}

/* A child of fork() must call this again. It keeps its parent's tokens, as it may have given up
 * the right to open them. */
CK_RV C_Initialize(void *arguments)
{
    (void)arguments;
    if (initializer == getpid())
        return CKR_CRYPTOKI_ALREADY_INITIALIZED;
    if (!initializer)
        tokens_open();
    initializer = getpid();
    return CKR_OK;
}

CK_RV C_Finalize(void *reserved)
{
    REQUIRE_OK(tokens_require_open());
    if (reserved)
        return CKR_ARGUMENTS_BAD;
    sessions_close_all();
    tokens_close();
    initializer = 0;
    return CKR_OK;
}

CK_RV C_GetInfo(CK_INFO *info)
{
    REQUIRE_OK(tokens_require_open());
    if (!info)
        return CKR_ARGUMENTS_BAD;
    *info = (CK_INFO){.cryptokiVersion = {VERSION_MAJOR, VERSION_MINOR}, .libraryVersion = {1, 0}};
    SET_TEXT(info->manufacturerID, "smmlab");
    SET_TEXT(info->libraryDescription, "the keys of the lab's modes");
    return CKR_OK;
}

/* On x86-64 a function may ignore its arguments, so this one stands in for any. */
static CK_RV unsupported(void)
{
    return CKR_FUNCTION_NOT_SUPPORTED;
}

#define OURS(name) .name = (name)
#define UNSUPPORTED(name) .name = (CK_##name)(void (*)(void))unsupported

static CK_FUNCTION_LIST functions = {
    .version = {VERSION_MAJOR, VERSION_MINOR},
    OURS(C_Initialize),
    OURS(C_Finalize),
    OURS(C_GetInfo),
    OURS(C_GetFunctionList),
    OURS(C_GetSlotList),
    OURS(C_GetSlotInfo),
    OURS(C_GetTokenInfo),
    OURS(C_GetMechanismList),
    OURS(C_GetMechanismInfo),
    OURS(C_OpenSession),
    OURS(C_CloseSession),
    OURS(C_CloseAllSessions),
    OURS(C_GetSessionInfo),
    OURS(C_Login),
    OURS(C_Logout),
    OURS(C_GetAttributeValue),
    OURS(C_FindObjectsInit),
    OURS(C_FindObjects),
    OURS(C_FindObjectsFinal),
    OURS(C_SignInit),
    OURS(C_Sign),
    OURS(C_SignUpdate),
    OURS(C_SignFinal),
    OURS(C_VerifyInit),
    OURS(C_Verify),
    OURS(C_VerifyUpdate),
    OURS(C_VerifyFinal),
    OURS(C_GenerateRandom),
    UNSUPPORTED(C_InitToken),
    UNSUPPORTED(C_InitPIN),
    UNSUPPORTED(C_SetPIN),
    UNSUPPORTED(C_GetOperationState),
    UNSUPPORTED(C_SetOperationState),
    UNSUPPORTED(C_CreateObject),
    UNSUPPORTED(C_CopyObject),
    UNSUPPORTED(C_DestroyObject),
    UNSUPPORTED(C_GetObjectSize),
    UNSUPPORTED(C_SetAttributeValue),
    UNSUPPORTED(C_EncryptInit),
    UNSUPPORTED(C_Encrypt),
    UNSUPPORTED(C_EncryptUpdate),
    UNSUPPORTED(C_EncryptFinal),
    UNSUPPORTED(C_DecryptInit),
    UNSUPPORTED(C_Decrypt),
    UNSUPPORTED(C_DecryptUpdate),
    UNSUPPORTED(C_DecryptFinal),
    UNSUPPORTED(C_DigestInit),
    UNSUPPORTED(C_Digest),
    UNSUPPORTED(C_DigestUpdate),
    UNSUPPORTED(C_DigestKey),
    UNSUPPORTED(C_DigestFinal),
    UNSUPPORTED(C_SignRecoverInit),
    UNSUPPORTED(C_SignRecover),
    UNSUPPORTED(C_VerifyRecoverInit),
    UNSUPPORTED(C_VerifyRecover),
    UNSUPPORTED(C_DigestEncryptUpdate),
    UNSUPPORTED(C_DecryptDigestUpdate),
    UNSUPPORTED(C_SignEncryptUpdate),
    UNSUPPORTED(C_DecryptVerifyUpdate),
    UNSUPPORTED(C_GenerateKey),
    UNSUPPORTED(C_GenerateKeyPair),
    UNSUPPORTED(C_WrapKey),
    UNSUPPORTED(C_UnwrapKey),
    UNSUPPORTED(C_DeriveKey),
    UNSUPPORTED(C_SeedRandom),
    UNSUPPORTED(C_GetFunctionStatus),
    UNSUPPORTED(C_CancelFunction),
    UNSUPPORTED(C_WaitForSlotEvent),
};

__attribute__((visibility("default"))) CK_RV C_GetFunctionList(CK_FUNCTION_LIST **list)
{
    if (!list)
        return CKR_ARGUMENTS_BAD;
    *list = &functions;
    return CKR_OK;
}
