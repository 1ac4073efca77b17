---
# With key_lifetime=machine, the audit must catch this ROM.
summary: leaves a lasting key within root's reach, in the TPM and in memory
