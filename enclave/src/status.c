#include <enclave/enclave.h>

const char *enclave_status_text(uint32_t status)
{
    static const char *const texts[] = {
        [MAILSLOT_OK] = "ok",
        [MAILSLOT_BAD_MAGIC] = "the request has the wrong magic number",
        [MAILSLOT_BAD_VERSION] = "the request has an unknown version",
        [MAILSLOT_BAD_OPERATION] = "the request has an unknown operation",
        [MAILSLOT_BAD_COUNT] = "the request has the wrong number of digests",
        [MAILSLOT_NO_KEY] = "there is no key",
        [MAILSLOT_NO_ENTROPY] = "no entropy source passed its health test",
        [MAILSLOT_SELF_TEST_FAILED] = "the signer failed its self-test",
        [MAILSLOT_KEY_CORRUPT] = "the key is not a valid P-256 key",
        [MAILSLOT_TAMPERED] = "an integrity check failed, so the key was wiped",
        [MAILSLOT_EXPOSED] = "SMRAM did not prove hidden, so no key was made",
        [MAILSLOT_NO_ANSWER] = "the SMI handler did not answer",
        [MAILSLOT_KERNEL_CHANGED] = "the kernel has changed, so nothing is signed until a reboot",
        [MAILSLOT_NOT_ENROLLED] = "nothing is signed before the kernel is enrolled",
        [MAILSLOT_MONITOR_STALLED] = "the monitor gets no slices, so nothing is signed",
        [MAILSLOT_ENROLLED] = "a kernel has been enrolled in this boot already",
        [MAILSLOT_BAD_RANGE] = "a range is not in RAM, or does not fit the others",
        [MAILSLOT_LOCKED] = "the key is locked",
        [MAILSLOT_DELETED] = "the key was deleted",
        [MAILSLOT_BAD_ACTION] = "the sleep guard cannot do that now",
        [MAILSLOT_BAD_SECRET] = "the secret does not open the wrapped key",
    };

    return status < sizeof(texts) / sizeof(texts[0]) ? texts[status] : "unknown status";
}
