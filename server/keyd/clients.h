/* The key daemon's loop: one packet in, one packet out, each client in turn. */
#ifndef KEYD_CLIENTS_H
#define KEYD_CLIENTS_H

#include <enclave/mailslot.h>
#include <stdbool.h>

/* Fills the whole response, as enclave_handle does. */
typedef void key_handler(const struct mailslot_request *request,
                         struct mailslot_response *response);

/* False drops the client: it left, sent the wrong length, or does not read its answers. */
bool clients_answer(int client, key_handler *handle);

/* Runs until a signal arrives or `listener` hangs up. `accept_client` takes a new client from
 * `listener`. */
bool clients_serve(int signals, int listener, int (*accept_client)(int listener),
                   key_handler *handle);

#endif
