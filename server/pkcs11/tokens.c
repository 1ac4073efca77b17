#include "base/fail.h"
#include "base/text.h"
#include "key/keyring.h"
#include "pkcs11/module.h"

#include <err.h>
#include <glob.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_TOKENS = 32
};

static struct token tokens[MAX_TOKENS];
static CK_ULONG token_count;
static bool is_open;

static bool add_token(const char *path)
{
    struct reference reference;
    struct token token = {0};
    const char *name = basename(path);
    if (token_count == MAX_TOKENS)
        return fail("there is room for only %d tokens", MAX_TOKENS);
    GUARD(reference_read(path, &reference));
    token.signer = keyring_open(&reference);
    GUARD(token.signer);
    (void)snprintf(token.label, sizeof token.label, "%.*s", (int)strcspn(name, "."), name);
    SHA1(token.signer->public_key, sizeof token.signer->public_key, token.id);

    /* Programs take or try the first key first, so that is the one in SMM. */
    CK_ULONG place = strcmp(reference.mode, "smm") == 0 ? 0 : token_count;
    memmove(tokens + place + 1, tokens + place, (token_count++ - place) * sizeof token);
    tokens[place] = token;
    return true;
}

/* The interface has no room for a cause, so that goes to standard error. */
void tokens_open(void)
{
    const char *named = secure_getenv("SMMLAB_KEYS");
    const char *pattern = named && *named ? named : REFERENCE_FOLDER "/*.ref";
    glob_t found = {0};
    if (glob(pattern, GLOB_BRACE, NULL, &found))
        warnx("smmlab PKCS#11: there is no key reference at %s", pattern);
    ERR_set_mark();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        /* The lab's other keys are never an ordinary user's. */
        if (!named && geteuid() != 0 && strcmp(basename(path), "smm.ref") != 0)
            continue;
        if (!add_token(path))
            warnx("smmlab PKCS#11: %s: %s", path, fail_message());
    }
    ERR_pop_to_mark();
    globfree(&found);
    is_open = true;
}

void tokens_close(void)
{
    token_count = 0;
    is_open = false;
}

CK_RV tokens_require_open(void)
{
    return is_open ? CKR_OK : CKR_CRYPTOKI_NOT_INITIALIZED;
}

CK_RV tokens_find(CK_SLOT_ID slot, const struct token **token)
{
    REQUIRE_OK(tokens_require_open());
    if (slot >= token_count)
        return CKR_SLOT_ID_INVALID;
    *token = &tokens[slot];
    return CKR_OK;
}

CK_RV C_GetSlotList(CK_BBOOL with_token, CK_SLOT_ID *slots, CK_ULONG *count)
{
    (void)with_token;
    CK_SLOT_ID all[MAX_TOKENS];
    REQUIRE_OK(tokens_require_open());
    for (CK_SLOT_ID slot = 0; slot < MAX_TOKENS; slot++)
        all[slot] = slot;
    return return_list(slots, count, all, token_count);
}

CK_RV C_GetSlotInfo(CK_SLOT_ID slot, CK_SLOT_INFO *info)
{
    const struct token *token = NULL;
    REQUIRE_OK(tokens_find(slot, &token));
    if (!info)
        return CKR_ARGUMENTS_BAD;
    *info = (CK_SLOT_INFO){.flags = CKF_TOKEN_PRESENT};
    SET_TEXT(info->slotDescription, token->label);
    SET_TEXT(info->manufacturerID, "smmlab");
    return CKR_OK;
}

CK_RV C_GetTokenInfo(CK_SLOT_ID slot, CK_TOKEN_INFO *info)
{
    const struct token *token = NULL;
    char serial[HEX_SIZE(sizeof info->serialNumber / 2)];
    REQUIRE_OK(tokens_find(slot, &token));
    if (!info)
        return CKR_ARGUMENTS_BAD;
    *info = (CK_TOKEN_INFO){
        .flags = CKF_TOKEN_INITIALIZED | CKF_WRITE_PROTECTED,
        .ulSessionCount = CK_UNAVAILABLE_INFORMATION,
        .ulRwSessionCount = CK_UNAVAILABLE_INFORMATION,
        .ulTotalPublicMemory = CK_UNAVAILABLE_INFORMATION,
        .ulFreePublicMemory = CK_UNAVAILABLE_INFORMATION,
        .ulTotalPrivateMemory = CK_UNAVAILABLE_INFORMATION,
        .ulFreePrivateMemory = CK_UNAVAILABLE_INFORMATION,
    };
    text_hex(serial, token->id, sizeof info->serialNumber / 2);
    SET_TEXT(info->label, token->label);
    SET_TEXT(info->manufacturerID, "smmlab");
    SET_TEXT(info->model, token->signer->backend->name);
    SET_TEXT(info->serialNumber, serial);
    SET_TEXT(info->utcTime, "");
    return CKR_OK;
}
