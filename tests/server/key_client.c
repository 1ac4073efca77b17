/* Signs as other programs do, through the provider or the PKCS#11 module, and verifies the last.
 * key_client provider|pkcs11 REFERENCE|MODULE SIGNATURES THREADS [unprivileged]
 * The threads start before the key is opened. With none, the main thread signs. */
#include <dlfcn.h>
#include <err.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <p11-kit-1/p11-kit/pkcs11.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define CHECK(holds) ((holds) ? (void)0 : (ERR_print_errors_fp(stderr), errx(1, "%s", #holds)))

static pthread_barrier_t opened;
static EVP_PKEY *key;
static CK_FUNCTION_LIST *module;
static long signatures;

static void sign_through_provider(unsigned char digest[32])
{
    unsigned char signature[72];
    size_t size = 0;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL);
    CHECK(EVP_PKEY_sign_init(context) == 1);
    for (long i = 0; i < signatures; i++) {
        size = sizeof signature;
        CHECK(EVP_PKEY_sign(context, signature, &size, digest, 32) == 1);
    }
    CHECK(EVP_PKEY_verify_init(context) == 1);
    CHECK(EVP_PKEY_verify(context, signature, size, digest, 32) == 1);
}

static CK_OBJECT_HANDLE find(CK_SESSION_HANDLE session, CK_OBJECT_CLASS class)
{
    CK_OBJECT_HANDLE object = 0;
    CK_ULONG count = 0;
    CK_ATTRIBUTE wanted = {CKA_CLASS, &class, sizeof class};
    CHECK(module->C_FindObjectsInit(session, &wanted, 1) == CKR_OK);
    CHECK(module->C_FindObjects(session, &object, 1, &count) == CKR_OK && count == 1);
    CHECK(module->C_FindObjectsFinal(session) == CKR_OK);
    return object;
}

static void sign_through_module(unsigned char digest[32])
{
    unsigned char signature[64];
    CK_ULONG size = sizeof signature;
    CK_SESSION_HANDLE session = 0;
    CK_MECHANISM ecdsa = {.mechanism = CKM_ECDSA};
    CHECK(module->C_OpenSession(0, CKF_SERIAL_SESSION, NULL, NULL, &session) == CKR_OK);
    const CK_OBJECT_HANDLE private = find(session, CKO_PRIVATE_KEY);
    for (long i = 0; i < signatures; i++) {
        CHECK(module->C_SignInit(session, &ecdsa, private) == CKR_OK);
        CHECK(module->C_Sign(session, digest, 32, signature, &size) == CKR_OK);
    }
    CHECK(module->C_VerifyInit(session, &ecdsa, find(session, CKO_PUBLIC_KEY)) == CKR_OK);
    CHECK(module->C_Verify(session, digest, 32, signature, size) == CKR_OK);
    CHECK(module->C_CloseSession(session) == CKR_OK);
}

static void *sign(void *number)
{
    unsigned char digest[32] = {(unsigned char)(size_t)number};
    if (number)
        pthread_barrier_wait(&opened);
    (key ? sign_through_provider : sign_through_module)(digest);
    return NULL;
}

static void open_key(const char *interface, const char *path)
{
    if (strcmp(interface, "provider") == 0) {
        CHECK(key = PEM_read_bio_PrivateKey(BIO_new_file(path, "r"), NULL, NULL, NULL));
        return;
    }
    CK_C_GetFunctionList list =
        (CK_C_GetFunctionList)dlsym(dlopen(path, RTLD_NOW), "C_GetFunctionList");
    CHECK(list && list(&module) == CKR_OK && module->C_Initialize(NULL) == CKR_OK);
}

int main(int count, char **words)
{
    pthread_t threads[16];
    CHECK(count >= 5);
    signatures = atol(words[3]);
    const size_t thread_count = (size_t)atol(words[4]);
    CHECK(thread_count <= 16 && pthread_barrier_init(&opened, NULL, thread_count + 1) == 0);
    for (size_t i = 0; i < thread_count; i++)
        CHECK(pthread_create(&threads[i], NULL, sign, (void *)(i + 1)) == 0);
    open_key(words[1], words[2]);
    CHECK(count == 5 || setuid(65534) == 0);
    pthread_barrier_wait(&opened);
    if (!thread_count)
        sign(NULL);
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
