#include "key/keyfile.h"

#include "base/fail.h"
#include "base/scope.h"
#include "key/p256.h"
#include "signer/prepare.h"

#include <enclave/enclave.h>
#include <errno.h>
#include <limits.h>
#include <openssl/pem.h>
#include <string.h>

static EVP_PKEY *generate(void)
{
    EVP_PKEY *key = EVP_EC_gen(P256_GROUP);
    if (!key)
        fail_openssl("cannot generate a key");
    return key;
}

EVP_PKEY *keyfile_load(const char *path)
{
    if (!path)
        return generate();
    SCOPED(BIO) file = BIO_new_file(path, "r");
    if (!file) {
        fail_openssl("cannot open the key %s", path);
        return NULL;
    }
    /* The empty passphrase keeps OpenSSL from asking for one. */
    EVP_PKEY *key = PEM_read_bio_PrivateKey(file, NULL, NULL, "");
    char group[32];
    if (key && EVP_PKEY_get_group_name(key, group, sizeof group, NULL) &&
        strcmp(group, P256_GROUP) == 0)
        return key;
    EVP_PKEY_free(key);
    fail("%s is not an unencrypted P-256 private key in PEM; `smmlab-ctl keygen` makes one", path);
    return NULL;
}

bool keyfile_load_into_enclave(const char *path)
{
    GUARD(signer_code_prepare());
    SCOPED(EVP_PKEY) key = keyfile_load(path);
    if (!key)
        return false;
    BIGNUM *number = NULL;
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];
    bool extracted = EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_PRIV_KEY, &number) &&
                     BN_bn2binpad(number, scalar, sizeof scalar) > 0;
    enum mailslot_status status = extracted ? enclave_load_key(scalar) : MAILSLOT_NO_KEY;
    BN_clear_free(number);
    OPENSSL_cleanse(scalar, sizeof scalar);
    if (status != MAILSLOT_OK)
        return fail("the enclave refused the key (status %d)", status);
    return true;
}

static bool write_new_key(int fd, const char *path)
{
    SCOPED(EVP_PKEY) key = generate();
    SCOPED(BIO) file = BIO_new_fd(fd, BIO_NOCLOSE);
    if (!key)
        return false;
    if (!file || !PEM_write_bio_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL) || fsync(fd))
        return fail_errno("cannot write %s", path);
    return true;
}

bool keyfile_create(const char *path)
{
    char temporary[PATH_MAX];
    if (access(path, F_OK) == 0)
        return true;
    if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= (int)sizeof temporary)
        return fail("the key's path is too long");
    SCOPED_FD fd = mkstemp(temporary);
    if (fd < 0)
        return fail_errno("cannot create %s", path);
    /* Unlike rename, link never replaces a key that someone else has just made. */
    bool created = write_new_key(fd, path);
    if (created && link(temporary, path) != 0 && errno != EEXIST)
        created = fail_errno("cannot create %s", path);
    unlink(temporary);
    return created;
}
