/* Signs each request on standard input, for comparison with OpenSSL. Links with the objects that
 * ship, and so may have no C library. */
#include "../src/p256.h"

#define BATCH 11

long read(int file, void *bytes, unsigned long size);
long write(int file, const void *bytes, unsigned long size);

static struct {
    struct serial serial;
    uint64_t count;
    uint8_t scalar[ENCLAVE_SCALAR_SIZE];
    uint8_t digests[BATCH][MAILSLOT_DIGEST_SIZE];
} request;

static struct {
    uint8_t point[MAILSLOT_PUBLIC_KEY_SIZE];
    uint8_t signatures[BATCH][MAILSLOT_SIGNATURE_SIZE];
} answer;

int main(void)
{
    while (read(0, &request, sizeof(request)) == sizeof(request)) {
        if (!enclave_p256_public_key(request.scalar, answer.point) ||
            !enclave_p256_sign(request.scalar, (uint32_t)request.count, request.digests,
                               request.serial, answer.signatures) ||
            write(1, &answer, sizeof(answer)) != sizeof(answer))
            return 1;
    }
    return 0;
}
