/* nginx reads its key itself. This offers that key to other programs, beside the other modes'. */
#include "key/open_key.h"

static struct open_key key;

static bool nginx_open(const struct backend_options *options)
{
    return open_key_load(&key, options->key);
}

static enum backend_progress nginx_complete(const struct mailslot_request *request,
                                            struct mailslot_response *response)
{
    return open_key_answer(&key, request, response);
}

static void nginx_close(void)
{
    open_key_close(&key);
}

static const struct backend nginx = {
    .name = "nginx",
    .batch_saves_nothing = true,
    .open = nginx_open,
    .complete = nginx_complete,
    .close = nginx_close,
};
BACKEND_REGISTER(nginx);
