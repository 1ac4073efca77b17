#include "pkcs11/module.h"

#include <openssl/rand.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct session *sessions;
static CK_SESSION_HANDLE last_handle;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void keep_lock_across_forks(void)
{
    pthread_atfork(take_lock, release_lock, release_lock);
}

CK_RV sessions_find(CK_SESSION_HANDLE handle, struct session **session)
{
    REQUIRE_OK(tokens_require_open());
    take_lock();
    *session = sessions;
    while (*session && (*session)->handle != handle)
        *session = (*session)->next;
    release_lock();
    return *session ? CKR_OK : CKR_SESSION_HANDLE_INVALID;
}

/* NULL matches any. */
static void close_matching(const struct token *token, const struct session *only)
{
    take_lock();
    for (struct session **link = &sessions; *link;) {
        struct session *session = *link;
        if ((token && session->token != token) || (only && session != only)) {
            link = &session->next;
            continue;
        }
        *link = session->next;
        EVP_MD_CTX_free(session->signing.hash);
        EVP_MD_CTX_free(session->verifying.hash);
        free(session);
    }
    release_lock();
}

void sessions_close_all(void)
{
    close_matching(NULL, NULL);
}

/* A session may call itself writable, as programs ask for that out of habit. */
CK_RV C_OpenSession(CK_SLOT_ID slot, CK_FLAGS flags, void *application, CK_NOTIFY notify,
                    CK_SESSION_HANDLE *handle)
{
    (void)application, (void)notify;
    const struct token *token = NULL;
    REQUIRE_OK(tokens_find(slot, &token));
    if (!handle)
        return CKR_ARGUMENTS_BAD;
    if (!(flags & CKF_SERIAL_SESSION))
        return CKR_SESSION_PARALLEL_NOT_SUPPORTED;
    struct session *session = malloc(sizeof *session);
    if (!session)
        return CKR_HOST_MEMORY;
    take_lock();
    *handle = ++last_handle;
    *session = (struct session){
        .next = sessions, .handle = *handle, .slot = slot, .token = token, .flags = flags};
    sessions = session;
    release_lock();
    return CKR_OK;
}

CK_RV C_CloseSession(CK_SESSION_HANDLE handle)
{
    struct session *session = NULL;
    REQUIRE_OK(sessions_find(handle, &session));
    close_matching(NULL, session);
    return CKR_OK;
}

CK_RV C_CloseAllSessions(CK_SLOT_ID slot)
{
    const struct token *token = NULL;
    REQUIRE_OK(tokens_find(slot, &token));
    close_matching(token, NULL);
    return CKR_OK;
}

CK_RV C_GetSessionInfo(CK_SESSION_HANDLE handle, CK_SESSION_INFO *info)
{
    struct session *session = NULL;
    REQUIRE_OK(sessions_find(handle, &session));
    if (!info)
        return CKR_ARGUMENTS_BAD;
    CK_STATE state =
        session->flags & CKF_RW_SESSION ? CKS_RW_PUBLIC_SESSION : CKS_RO_PUBLIC_SESSION;
    *info = (CK_SESSION_INFO){.slotID = session->slot, .state = state, .flags = session->flags};
    return CKR_OK;
}

/* The system decides who may reach a key, so any PIN will do. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the standard fixes the type. */
CK_RV C_Login(CK_SESSION_HANDLE handle, CK_USER_TYPE user, CK_UTF8CHAR *pin, CK_ULONG size)
{
    (void)user, (void)pin, (void)size;
    return sessions_find(handle, &(struct session *){NULL});
}

CK_RV C_Logout(CK_SESSION_HANDLE handle)
{
    return sessions_find(handle, &(struct session *){NULL});
}

/* OpenSSL's own. No token claims a generator, but `pkcs11-tool --test` fails without one. */
CK_RV C_GenerateRandom(CK_SESSION_HANDLE handle, CK_BYTE *bytes, CK_ULONG size)
{
    REQUIRE_OK(sessions_find(handle, &(struct session *){NULL}));
    if (size && !bytes)
        return CKR_ARGUMENTS_BAD;
    return RAND_bytes_ex(NULL, bytes, size, 0) == 1 ? CKR_OK : CKR_FUNCTION_FAILED;
}
