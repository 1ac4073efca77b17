/* Root can have the TLS key sign any digest. This key signs only what is built here. */
#include <string.h>

#include "../src/operation.h"
#include "../src/p256.h"
#include "../src/wipe.h"
#include "state.h"

/* Not on the stack, of which the 64-bit signer leaves little. */
static struct monitor_verdict verdict;

SECRET_FRAME static void state_findings(uint8_t digest[MAILSLOT_DIGEST_SIZE])
{
    struct monitor_statement *statement = &verdict.statement;
    br_sha256_context hash;

    memset(&verdict, 0, sizeof(verdict));
    memcpy(statement->nonce, monitor.nonce, sizeof(statement->nonce));
    if (monitor.progress.state == MONITOR_WATCHING)
        br_sha256_out(&monitor.baseline, statement->baseline);
    statement->text_start = monitor.kernel.text.start;
    statement->checked_since_nonce = monitor.progress.checked - monitor.checked_before_nonce;
    statement->progress = monitor_progress();
    memcpy(statement->changes, monitor.changes, sizeof(statement->changes));
    br_sha256_init(&hash);
    br_sha256_update(&hash, statement, sizeof(*statement));
    br_sha256_out(&hash, digest);
}

OPERATION(verdict, MONITOR_VERDICT, 0, 0)
{
    uint8_t digest[1][MAILSLOT_DIGEST_SIZE];

    if (!monitor.is_started)
        return MAILSLOT_NO_ENTROPY;
    if (memcmp(monitor.nonce, request->digests, sizeof(monitor.nonce)) != 0) {
        memcpy(monitor.nonce, request->digests, sizeof(monitor.nonce));
        monitor.checked_before_nonce = monitor.progress.checked;
    }
    state_findings(digest[0]);
    monitor.serial.low++;

    const bool is_signed = enclave_p256_sign(monitor.scalar, 1, (const void *)digest,
                                             monitor.serial, &verdict.signature);
    enclave_wipe_stack();
    if (!is_signed)
        return MAILSLOT_TAMPERED;
    memcpy(verdict.public_key, monitor.public_key, sizeof(verdict.public_key));
    memcpy(response->signatures, &verdict, sizeof(verdict));
    return MAILSLOT_OK;
}
