# This folder is installed as src/drivers/smmlab, where coreboot finds it unaided.

CPPFLAGS_common += -Isrc/drivers/smmlab/include

ramstage-y += ramstage.c status.c
ramstage-$(CONFIG_TPM_MEASURED_BOOT) += measure.c
smm-y += smm.c enclave.a
smm-$(CONFIG_BOARD_LENOVO_X200) += wake_on_lan.c

ramstage-$(CONFIG_TPM2) += tpm_random.c
ramstage-$(CONFIG_SMMLAB_LASTING_KEY) += lasting_key.c

# The build puts `identity` beside this file, with the lines build_id=, enclave_hash= and word_bits=.
cbfs-files-y += smmlab
smmlab-file := identity
smmlab-type := raw
smmlab-compression := none

ramstage-y += smram.c
smm-y += smrr.c

ramstage-$(CONFIG_SMMLAB_INTEGRITY_MONITOR) += monitor_ram.c
smm-$(CONFIG_SMMLAB_INTEGRITY_MONITOR) += monitor_read.c

ramstage-$(CONFIG_SMMLAB_SLEEP_GUARD) += sleep_hook.c
