/* From a key reference to a key, in the two steps that OpenSSL's loaders expect. */
#ifndef PROVIDER_MODULE_DECODER_H
#define PROVIDER_MODULE_DECODER_H

#include <openssl/core.h>

#define DECODER_STRUCTURE "smmlab"

/* Their provider context is an OSSL_LIB_CTX that can wrap the core's streams. */
extern const OSSL_DISPATCH decoder_pem_functions[];
extern const OSSL_DISPATCH decoder_der_functions[];

#endif
