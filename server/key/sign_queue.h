/* Handshakes that wait for a signature, paused as OpenSSL jobs while the event loop runs on. */
#ifndef KEY_SIGN_QUEUE_H
#define KEY_SIGN_QUEUE_H

#include "key/signer.h"

struct event_base;

/* Those that wait together go in one request, of at most `limit` digests. */
bool sign_queue_attach(struct signer *signer, struct event_base *base, unsigned limit);

/* Fails whoever still waits, so that no job stays paused. */
void sign_queue_detach(struct signer *signer);

/* In a job that has a wake-up callback this pauses the job. Anywhere else it blocks. */
bool sign_queue_sign(struct signer *signer, const uint8_t digest[MAILSLOT_DIGEST_SIZE],
                     uint8_t signature[MAILSLOT_SIGNATURE_SIZE]);

#endif
