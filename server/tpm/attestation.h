/* What a verifier asks of this host. It judges none of it. */
#ifndef TPM_ATTESTATION_H
#define TPM_ATTESTATION_H

#include "tpm/chip.h"

/* A restricted key of the endorsement hierarchy: it signs no digest that could pass for a quote. */
bool attestation_key(TPM2_HANDLE *key, TPM2B_PUBLIC *public);
bool attestation_quote(TPM2_HANDLE key, const TPM2B_DATA *nonce, TPM2B_ATTEST *quote,
                       TPMT_SIGNATURE *signature);

/* As JSON: the attestation key, and a quote of PCRs 0 to 7 with their values. */
bool attestation_print(const char *nonce_hex);

/* coreboot's own log of its measurements, which Linux does not have. */
bool attestation_print_boot_log(void);

#endif
