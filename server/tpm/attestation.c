#include "tpm/attestation.h"

#include "base/fail.h"
#include "base/scope.h"
#include "base/text.h"
#include "modes/smm/coreboot_table.h"
#include "modes/smm/dev_mem.h"
#include "tpm/object.h"

#include <fcntl.h>

enum {
    QUOTED_PCRS = 0xff,
    CBMEM_BOOT_LOG = 0x54435041,
    LARGEST_LOG = 64 << 10,
};

bool attestation_key(TPM2_HANDLE *key, TPM2B_PUBLIC *public)
{
    const TPM2B_PUBLIC template = object_signing_template(TPMA_OBJECT_RESTRICTED);
    return object_primary(TPM2_RH_ENDORSEMENT, &template, key, public);
}

bool attestation_quote(TPM2_HANDLE key, const TPM2B_DATA *nonce, TPM2B_ATTEST *quote,
                       TPMT_SIGNATURE *signature)
{
    const TPML_PCR_SELECTION pcrs = chip_select(QUOTED_PCRS);
    *quote = (TPM2B_ATTEST){0};
    return CHIP_CALL(Quote, key, &chip_no_password, nonce,
                     &(TPMT_SIG_SCHEME){.scheme = TPM2_ALG_NULL}, &pcrs, quote, signature, NULL);
}

static void print_hex(const char *before, const uint8_t *bytes, size_t size)
{
    printf("%s\"", before);
    for (size_t i = 0; i < size; i++)
        printf("%02x", bytes[i]);
    printf("\"");
}

static void print_pair(const char *before, const TPM2B_ECC_PARAMETER *first,
                       const TPM2B_ECC_PARAMETER *second)
{
    printf("%s", before);
    print_hex("[", first->buffer, first->size);
    print_hex(", ", second->buffer, second->size);
    printf("]");
}

bool attestation_print(const char *nonce_hex)
{
    const TPML_PCR_SELECTION wanted = chip_select(QUOTED_PCRS);
    TPM2B_DATA nonce = {0};
    size_t size = 0;
    if (!OPENSSL_hexstr2buf_ex(nonce.buffer, TPM2_SHA256_DIGEST_SIZE, &size, nonce_hex, '\0'))
        return fail("the nonce must be up to %d bytes, in hexadecimal", TPM2_SHA256_DIGEST_SIZE);
    nonce.size = (uint16_t)size;

    TPM2_HANDLE key = 0;
    TPM2B_PUBLIC public;
    TPM2B_ATTEST quote;
    TPMT_SIGNATURE signature = {0};
    TPML_DIGEST pcrs = {0};
    GUARD(attestation_key(&key, &public));
    bool quoted = attestation_quote(key, &nonce, &quote, &signature);
    chip_flush(key);
    GUARD(quoted);
    GUARD(
        CHIP_CALL(PCR_Read, NULL, &wanted, &(uint32_t){0}, &(TPML_PCR_SELECTION){0}, &pcrs, NULL));

    const TPMS_SIGNATURE_ECDSA *numbers = &signature.signature.ecdsa;
    print_pair("{\"key\": ", &public.publicArea.unique.ecc.x, &public.publicArea.unique.ecc.y);
    print_hex(", \"quote\": ", quote.attestationData, quote.size);
    print_pair(", \"signature\": ", &numbers->signatureR, &numbers->signatureS);
    printf(", \"pcrs\": [");
    for (uint32_t i = 0; i < pcrs.count; i++)
        print_hex(i ? ", " : "", pcrs.digests[i].buffer, pcrs.digests[i].size);
    printf("]}\n");
    return true;
}

bool attestation_print_boot_log(void)
{
    static uint8_t log[LARGEST_LOG];
    uint64_t address = 0;
    uint32_t size = 0;
    SCOPED_FD memory = open("/dev/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return fail_errno("cannot open /dev/mem");
    if (!coreboot_table_find(&(struct physical_memory){dev_mem_read, &memory}, CBMEM_BOOT_LOG,
                             &address, &size))
        return fail("the firmware left no log of measurements: %s", fail_message());
    if (size > sizeof log)
        return fail("the firmware's log is over %zu bytes", sizeof log);
    GUARD(dev_mem_read(&memory, address, log, size));
    return text_write_stdout(log, size);
}
