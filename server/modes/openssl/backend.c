/* The baseline: the same path as the other modes, ending in OpenSSL's own ECDSA. */
#include "key/open_key.h"

static struct open_key key;

static bool openssl_open(const struct backend_options *options)
{
    return open_key_load(&key, options->key);
}

static enum backend_progress openssl_complete(const struct mailslot_request *request,
                                              struct mailslot_response *response)
{
    return open_key_answer(&key, request, response);
}

static void openssl_close(void)
{
    open_key_close(&key);
}

static const struct backend openssl = {
    .name = "openssl",
    .batch_saves_nothing = true,
    .open = openssl_open,
    .complete = openssl_complete,
    .close = openssl_close,
};
BACKEND_REGISTER(openssl);
