/* A key behind a backend: builds requests, checks answers and keeps the deadline. */
#ifndef KEY_SIGNER_H
#define KEY_SIGNER_H

#include "key/backend.h"
#include "key/sign_stats.h"

#include <sys/types.h>

enum {
    SIGNER_DEADLINE_MS = 3000
};

struct signer {
    const struct backend *backend;
    struct mailslot_info info; /* as the backend reported it on opening */
    uint8_t public_key[MAILSLOT_PUBLIC_KEY_SIZE];
    struct sign_stats *stats; /* counts the requests to sign, if set */
    struct sign_queue *queue; /* lets OpenSSL jobs pause, if set */

    struct mailslot_request request;
    struct mailslot_response response;
    int ready; /* the backend's descriptor for this request, or -1 */
    int64_t submitted_ns;
    int64_t deadline;
    pid_t caller; /* the process that last blocked on the backend */
};

/* Both open the backend. The first asks nothing of the key, which may be locked or gone. */
bool signer_connect(struct signer *signer, const char *mode, const struct backend_options *options);
bool signer_open(struct signer *signer, const char *mode, const struct backend_options *options);
void signer_reset(struct signer *signer);
void signer_close(struct signer *signer);

/* Of the first `count` digests in `signer->request`. The answer arrives in `signer->response`.
 * The operation is a mailslot_operation, or one that a feature or a variant adds. */
bool signer_submit(struct signer *signer, unsigned operation, uint32_t count);
enum backend_progress signer_complete(struct signer *signer);

/* The longest that a caller should wait on `signer->ready` before it calls signer_complete. */
int signer_timeout_ms(const struct signer *signer);

/* Submit, and block until the request ends. `digest` is NULL except for MAILSLOT_SIGN. */
bool signer_call_many(struct signer *signer, unsigned operation, uint32_t count);
bool signer_call(struct signer *signer, unsigned operation, const uint8_t *digest);

/* These two block, and are safe among threads and after a fork, as other programs need. */
bool signer_learn_key(struct signer *signer);
bool signer_sign(struct signer *signer, const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                 uint8_t signature[MAILSLOT_SIGNATURE_SIZE]);

#endif
