#include <console/console.h>
#include <fmap.h>
#include <security/tpm/tspi.h>
#include <security/tpm/tss.h>
#include <string.h>
#include <vb2_sha.h>

#include <enclave/mailslot.h>

#include "measure.h"
#include "tpm2.h"

/* The platform maker's. Only a reset of the machine clears it, and nothing has used it yet. */
#define KEY_PCR 6
/* Nothing has used this one yet either, and no key is sealed to it. */
#define MONITOR_PCR 5
#define KEY_NAME "smmlab: enclave key"
#define NO_KEY "smmlab: no enclave key"

_Static_assert(CONFIG(TPM_LOG_CB), "attestation reads coreboot's own log: set CONFIG_TPM_LOG_CB=y");

void measure_file_system(void)
{
    struct region_device region;

    /* Attestation refuses a log that lacks this entry. */
    const bool measured =
        has_tpm2() && !fmap_locate_area_as_rdev("COREBOOT", &region) &&
        tpm_measure_region(&region, CONFIG_PCR_SRTM, "FMAP: COREBOOT") == TPM_SUCCESS;

    if (CONFIG(SMMLAB_LASTING_KEY) && !measured)
        die("smmlab: the flash was not measured, so other firmware could get the same key\n");
}

static void measure_key(int pcr, const char *key_name, const uint8_t *point)
{
    struct vb2_hash hash;

    if (!has_tpm2())
        return; /* the lab takes no quote from a TPM 1.2 */

    const char *name = point ? key_name : NO_KEY;
    const uint8_t *data = point ? point : (const uint8_t *)NO_KEY;
    const size_t size = point ? MAILSLOT_PUBLIC_KEY_SIZE : strlen(NO_KEY);

    /* Not tpm_extend_pcr, which only logs if the TPM's start has failed. A PCR that is left empty
     * would be root's to fill, so no system may start then. */
    if (vb2_hash_calculate(false, data, size, VB2_HASH_SHA256, &hash) != VB2_SUCCESS ||
        tlcl_extend(pcr, hash.sha256, hash.algo) != TPM_SUCCESS)
        die("smmlab: the TPM does not take the enclave's key\n");
    tpm_log_add_table_entry(name, pcr, hash.algo, hash.sha256, sizeof(hash.sha256));
}

void measure_enclave_key(const uint8_t *point)
{
    measure_key(KEY_PCR, KEY_NAME, point);
}

void measure_monitor_key(const uint8_t *point)
{
    measure_key(MONITOR_PCR, "smmlab: monitor key", point);
}
