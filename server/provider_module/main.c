/* smmlab-provider.so: the provider for other programs, with a decoder for key references. */
#include "key/provider.h"
#include "provider_module/decoder.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>

static const OSSL_ALGORITHM *query_operation(void *provider, int operation, int *no_cache)
{
    static const OSSL_ALGORITHM decoders[] = {
        {"DER", PROVIDER_PROPERTIES ",input=pem", decoder_pem_functions, NULL},
        {PROVIDER_KEY_NAMES, PROVIDER_PROPERTIES ",input=der,structure=" DECODER_STRUCTURE,
         decoder_der_functions, NULL},
        {0},
    };
    const OSSL_ALGORITHM *others = provider_query_operation(provider, operation, no_cache);
    return operation == OSSL_OP_DECODER ? decoders : others;
}

static int get_params(void *provider, OSSL_PARAM params[])
{
    (void)provider;
    OSSL_PARAM *name = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_NAME);
    OSSL_PARAM *status = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_STATUS);
    if (name && !OSSL_PARAM_set_utf8_ptr(name, "smmlab key provider"))
        return 0;
    if (status && !OSSL_PARAM_set_int(status, 1))
        return 0;
    return 1;
}

__attribute__((visibility("default"))) int OSSL_provider_init(const OSSL_CORE_HANDLE *handle,
                                                              const OSSL_DISPATCH *in,
                                                              const OSSL_DISPATCH **out,
                                                              void **provctx)
{
    static const OSSL_DISPATCH ours[] = {
        PROVIDER_FUNCTION(PROVIDER_QUERY_OPERATION, query_operation),
        PROVIDER_FUNCTION(PROVIDER_GET_PARAMS, get_params),
        PROVIDER_FUNCTION(PROVIDER_TEARDOWN, OSSL_LIB_CTX_free),
        {0},
    };
    *out = ours;
    *provctx = OSSL_LIB_CTX_new_from_dispatch(handle, in);
    return *provctx != NULL;
}
