/* The OpenSSL provider, through which a signer looks like any other private key. */
#ifndef KEY_PROVIDER_H
#define KEY_PROVIDER_H

#include "key/signer.h"

#include <openssl/core.h>
#include <openssl/err.h>

#define PROVIDER_NAME "smmlab"
#define PROVIDER_PROPERTIES "provider=" PROVIDER_NAME
#define PROVIDER_KEY_NAMES "EC:id-ecPublicKey:1.2.840.10045.2.1"
#define PROVIDER_USUAL_DIGEST "SHA256"
#define PROVIDER_PARAM_SIGNER "smmlab-signer"

/* Puts a cause in OpenSSL's queue of errors, and is false. */
#define provider_fail(...) (ERR_raise_data(ERR_LIB_PROV, ERR_R_OPERATION_FAIL, __VA_ARGS__), false)

/* The signer must outlive the key. */
EVP_PKEY *provider_key(struct signer *signer);

const OSSL_ALGORITHM *provider_query_operation(void *provider, int operation, int *no_cache);

/* A key, to these two, is a struct provider_key. */
extern const OSSL_DISPATCH provider_keymgmt_functions[];
extern const OSSL_DISPATCH provider_signature_functions[];

struct provider_key {
    struct signer *signer;
};

/* Releases of clang-format disagree on a macro that is only braces. */
// clang-format off
#define PROVIDER_FUNCTION(id, function) {OSSL_FUNC_##id, (void (*)(void))(function)}
// clang-format on

#endif
