/* coreboot's TSS lacks these commands, and keeps its buffers where root can read them later. */
#include <commonlib/endian.h>
#include <console/console.h>
#include <string.h>

#include "lasting_key.h"
#include "tpm2.h"

#define U16(value) (0xff & (value) >> 8), (0xff & (value))
#define U32(value) U16((value) >> 16), U16(value)
/* `send` fills in the size. */
#define COMMAND(code) U16(0x8001), U32(0), U32(code)
#define AUTHORISED_COMMAND(code) U16(0x8002), U32(0), U32(code)
/* With no nonce and no password, and to end with the command. */
#define SESSION(handle) U32(9), U32(handle), U16(0), 0, U16(0)
#define SIZE_AT 2
#define CODE_AT 6
#define HEADER_SIZE 10
#define DIGEST_SIZE 32

#define CC_CREATE_PRIMARY 0x131
#define CC_HMAC 0x155
#define CC_FLUSH_CONTEXT 0x165
#define CC_START_AUTH_SESSION 0x176
#define CC_POLICY_PCR 0x17f
#define CC_POLICY_GET_DIGEST 0x189
#define NO_HANDLE 0x40000007
#define PASSWORD 0x40000009
#define POLICY_SESSION 1
#define ALG_HMAC 0x05
#define ALG_KEYEDHASH 0x08
#define ALG_SHA256 0x0b
#define ALG_NULL 0x10
#define RC_RETRY 0x922

#define PCRS (1 << 2 | 1 << 6)
/* The platform's, whose seed survives TPM2_Clear. */
#define HIERARCHY 0x4000000c
/* fixedTPM, fixedParent, sensitiveDataOrigin, adminWithPolicy, noDA and sign. Without userWithAuth,
 * only the policy opens it. */
#define ATTRIBUTES 0x000404b2
#define LABEL "smmlab: lasting key"

static uint8_t answer[1024];

/* Returns what follows the answer's header, which is at least `least` bytes. */
static const uint8_t *send(uint8_t *command, size_t command_size, size_t least)
{
    uint32_t code = RC_RETRY;
    size_t size = 0;

    write_be32(command + SIZE_AT, command_size);
    for (int attempt = 0; attempt < 10 && code == RC_RETRY; attempt++) {
        size = sizeof(answer);
        if (tlcl_tis_sendrecv(command, command_size, answer, &size) != TPM_SUCCESS)
            size = 0;
        code = read_be32(answer + CODE_AT);
    }
    if (size < HEADER_SIZE + least || code != TPM_SUCCESS)
        die("smmlab: the TPM refuses command %#x for the lasting key, with code %#x\n",
            read_be32(command + CODE_AT), code);
    return answer + HEADER_SIZE;
}

static uint32_t start_policy(void)
{
    uint8_t start[] = {COMMAND(CC_START_AUTH_SESSION), U32(NO_HANDLE), U32(NO_HANDLE),
                       /* a nonce, and no salt */
                       U16(16), U32(0), U32(0), U32(0), U32(0), U16(0),
                       /* and no encryption */
                       POLICY_SESSION, U16(ALG_NULL), U16(ALG_SHA256)};
    const uint32_t session = read_be32(send(start, sizeof(start), 4));
    uint8_t present_pcrs[] = {
        COMMAND(CC_POLICY_PCR), U32(session), U16(0), U32(1), U16(ALG_SHA256), 3, PCRS, 0, 0};

    send(present_pcrs, sizeof(present_pcrs), 0);
    return session;
}

/* A primary key comes from its hierarchy's seed and its template, so another policy gives another.
 */
static uint32_t create_key(uint32_t session)
{
    uint8_t get_policy[] = {COMMAND(CC_POLICY_GET_DIGEST), U32(session)};
    const uint8_t before[] = {AUTHORISED_COMMAND(CC_CREATE_PRIMARY), U32(HIERARCHY),
                              SESSION(PASSWORD),
                              /* no password and no data of its own */
                              U16(4), U16(0), U16(0),
                              /* the template, up to its policy */
                              U16(16 + DIGEST_SIZE), U16(ALG_KEYEDHASH), U16(ALG_SHA256),
                              U32(ATTRIBUTES), U16(DIGEST_SIZE)};
    const uint8_t after[] = {U16(ALG_HMAC), U16(ALG_SHA256), U16(0),
                             /* no record of its creation */
                             U16(0), U32(0)};
    uint8_t create[sizeof(before) + DIGEST_SIZE + sizeof(after)];

    memcpy(create, before, sizeof(before));
    memcpy(create + sizeof(before), send(get_policy, sizeof(get_policy), 2 + DIGEST_SIZE) + 2,
           DIGEST_SIZE);
    memcpy(create + sizeof(before) + DIGEST_SIZE, after, sizeof(after));
    return read_be32(send(create, sizeof(create), 4));
}

/* Returns the digest, which follows the sizes of the answer's parameters and of itself. */
static const uint8_t *hmac_label(uint32_t key, uint32_t session)
{
    const uint8_t before[] = {AUTHORISED_COMMAND(CC_HMAC), U32(key), SESSION(session),
                              U16(sizeof(LABEL) - 1)};
    uint8_t hmac[sizeof(before) + sizeof(LABEL) - 1 + 2];

    memcpy(hmac, before, sizeof(before));
    memcpy(hmac + sizeof(before), LABEL, sizeof(LABEL) - 1);
    write_be16(hmac + sizeof(hmac) - 2, ALG_SHA256);
    return send(hmac, sizeof(hmac), 4 + 2 + ENCLAVE_SCALAR_SIZE) + 4 + 2;
}

void derive_lasting_key(volatile uint8_t scalar[ENCLAVE_SCALAR_SIZE])
{
    const uint32_t session = start_policy();
    const uint32_t key = create_key(session);
    const uint8_t *digest = hmac_label(key, session);
    uint8_t flush[] = {COMMAND(CC_FLUSH_CONTEXT), U32(key)};

    /* A byte at a time, so that no register spills a part of it. */
    for (size_t i = 0; i < ENCLAVE_SCALAR_SIZE; i++)
        scalar[i] = digest[i];
    memset(answer, 0, sizeof(answer));
    send(flush, sizeof(flush), 0);
}
