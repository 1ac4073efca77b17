/* The input is a series of packets to the key daemon, over a real socket. Each must end the
 * connection, be refused, or get an answer that OpenSSL confirms and that holds nothing else. */
#include "base/scope.h"
#include "fuzz/fuzz.h"
#include "key/p256.h"
#include "keyd/clients.h"

#include <enclave/enclave.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MAX_PACKETS = 4
};

static uint8_t scalar[ENCLAVE_SCALAR_SIZE];
static uint8_t public_key[MAILSLOT_PUBLIC_KEY_SIZE];

/* The same key in every run, so that a finding can be repeated. */
static void load_key(void)
{
    for (size_t i = 0; i < sizeof scalar; i++)
        scalar[i] = (uint8_t)(37 * i + 11);
    EC_GROUP *group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    EC_POINT *point = EC_POINT_new(group);
    BIGNUM *number = BN_bin2bn(scalar, sizeof scalar, NULL);
    REQUIRE(EC_POINT_mul(group, point, number, NULL, NULL, NULL) &&
            EC_POINT_point2oct(group, point, POINT_CONVERSION_UNCOMPRESSED, public_key,
                               sizeof public_key, NULL));
    BN_free(number);
    EC_POINT_free(point);
    EC_GROUP_free(group);
    REQUIRE(enclave_load_key(scalar) == MAILSLOT_OK);
}

static bool is_valid(const struct mailslot_request *request)
{
    if (request->magic != MAILSLOT_MAGIC || request->version != MAILSLOT_VERSION)
        return false;
    if (request->operation == MAILSLOT_SIGN)
        return request->count >= 1 && request->count <= MAILSLOT_MAX_DIGESTS;
    return request->operation >= MAILSLOT_NOP && request->operation <= MAILSLOT_PUBLIC_KEY &&
           request->count == 0;
}

static void judge(const struct mailslot_request *request, const struct mailslot_response *response)
{
    bool valid = is_valid(request);
    REQUIRE(response->sequence == request->sequence && response->version == MAILSLOT_VERSION);
    REQUIRE((response->status == MAILSLOT_OK) == valid);
    REQUIRE(response->count == (valid ? request->count : 0));
    REQUIRE(!memmem(response, sizeof *response, scalar, 8));
    size_t used = (size_t)response->count * MAILSLOT_SIGNATURE_SIZE;
    if (valid && request->operation == MAILSLOT_INFO)
        used = sizeof response->info;
    if (valid && request->operation == MAILSLOT_PUBLIC_KEY) {
        used = sizeof public_key;
        REQUIRE(memcmp(response->public_key, public_key, used) == 0);
    }
    static const uint8_t zeros[sizeof response->signatures];
    REQUIRE(memcmp((const uint8_t *)response->signatures + used, zeros, sizeof zeros - used) == 0);
    for (uint32_t i = 0; i < response->count; i++) {
        uint8_t der[P256_DER_SIGNATURE_MAX];
        size_t size = 0;
        REQUIRE(p256_signature_to_der(response->signatures[i], der, &size) &&
                p256_verify(public_key, request->digests[i], der, size));
    }
}

/* A packet is a byte that picks its length, a count of bytes, and those bytes; zeros follow. */
static bool exchange(int ours, int theirs, struct bytes *script)
{
    union {
        struct mailslot_request request;
        uint8_t bytes[2 * sizeof(struct mailslot_request)];
    } packet = {.bytes = {0}};
    uint32_t choice = take_number(script, 1);
    struct bytes start = take(script, take_number(script, 2) % sizeof packet);
    size_t size = choice < 0xc0 ? sizeof packet.request : start.size;
    if (choice >= 0xf0)
        size = sizeof packet.request + choice - 0xf8;
    memcpy(packet.bytes, start.data, start.size);
    REQUIRE(send(ours, &packet, size, 0) == (ssize_t)size);

    bool kept = clients_answer(theirs, enclave_handle);
    struct mailslot_response response;
    ssize_t answered = recv(ours, &response, sizeof response, MSG_TRUNC | MSG_DONTWAIT);
    REQUIRE(kept == (size == sizeof packet.request));
    REQUIRE(answered == (kept ? (ssize_t)sizeof response : -1));
    if (kept)
        judge(&packet.request, &response);
    return kept;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    if (!public_key[0])
        load_key();
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    SCOPED_FD ours = ends[0];
    SCOPED_FD theirs = ends[1];
    struct bytes script = {data, size};
    for (int i = 0; i < MAX_PACKETS && script.size && exchange(ours, theirs, &script); i++)
        continue;
    return 0;
}
