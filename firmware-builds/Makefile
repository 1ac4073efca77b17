# Builds one board's ROM: SeaBIOS, the enclave, then coreboot. Writes only under BUILD and OUT.
# Give every folder as an absolute path, and a fresh BUILD each time. A laptop also needs
# MICROCODE_DIR, and SIZE_MIB where its chip comes in several sizes. WORD_BITS=64 signs in long mode.
# FEATURES names options of glue/Kconfig, such as LASTING_KEY.

$(foreach name,BOARD BUILD OUT COREBOOT_DIR SEABIOS_DIR BEARSSL_DIR FIAT_DIR BUILD_ID, \
	$(if $(filter 1,$(words $($(name)))),,$(error $(name) must be set, and hold no space)))
ifneq ($(words $(CURDIR)),1)
$(error make cannot build in '$(CURDIR)': copy the sources to a path with no space)
endif
ifeq ($(wildcard boards/$(BOARD)/defconfig),)
$(error there is no board '$(BOARD)'; the boards are: $(notdir $(wildcard boards/*)))
endif
ifeq ($(shell echo '$(BUILD_ID)' | grep -Ex '[0-9a-f]{16}'),)
$(error BUILD_ID must be 16 lower-case hexadecimal digits)
endif
ifneq ($(wildcard $(BUILD)/coreboot $(BUILD)/seabios $(BUILD)/enclave),)
$(error $(BUILD) holds an earlier build; give an empty folder)
endif

ENCLAVE_DIR := $(abspath ../enclave)
include ../enclave/enclave.mk

# SeaBIOS and coreboot have variables of the same names as ours.
MAKEOVERRIDES :=
unexport BOARD BUILD OUT BUILD_ID
export LC_ALL := C
export TZ := UTC0
# coreboot asks git for its version, and must not find a repository around BUILD.
export GIT_CEILING_DIRECTORIES := $(BUILD)

VERSION := smmlab-$(BUILD_ID)
COREBOOT := $(BUILD)/coreboot
SEABIOS := $(BUILD)/seabios
GLUE := $(COREBOOT)/src/drivers/smmlab

# Without EXTRAVERSION, SeaBIOS puts the time and the host's name into its version.
SEABIOS_FLAGS := -C $(SEABIOS) PYTHON=python3 EXTRAVERSION=-smmlab
# SMBIOS reports KERNELVERSION; a ThinkPad puts "CBET4000 " before it. As an option of the
# configuration, the id would reach every source file, and ccache would find none of them.
# HOSTCXX only links C objects, so no C++ compiler is needed.
COREBOOT_FLAGS := -C $(COREBOOT) UPDATED_SUBMODULES=1 BUILD_TIMELESS=1 KERNELVERSION=$(VERSION) \
	HOSTCXX=$(CC)
# The configuration whose SMM stack the enclave must fit.
STACK_CONFIG ?= $(COREBOOT)/.config
ROM := $(COREBOOT)/build/coreboot.rom
CBFSTOOL := $(COREBOOT)/build/cbfstool

# Each is applied to coreboot's tree with the glue in it, in the order of their names.
PATCHES := $(sort $(wildcard patches/*))

# The enclave is compiled apart from coreboot, so that it is the same code under any release.
# SMM does not save the FPU or SSE registers.
ENCLAVE_CFLAGS := -std=c11 -O2 -g -m32 -march=i686 -mgeneral-regs-only -ffreestanding -fno-pie \
	-fno-stack-protector -fcf-protection=none -fno-asynchronous-unwind-tables \
	-ffunction-sections -fdata-sections -fno-jump-tables -fcallgraph-info=su \
	-Wall -Wextra -Werror \
	-ffile-prefix-map=$(ENCLAVE_DIR)=enclave -ffile-prefix-map=$(BEARSSL_DIR)=bearssl \
	-ffile-prefix-map=$(FIAT_DIR)=fiat -ffile-prefix-map=$(SECP256K1_DIR)=secp256k1 \
	-ffile-prefix-map=$(BUILD)=build -ffile-prefix-map=$(CURDIR)=. \
	-nostdinc -Ifreestanding -isystem $(shell $(CC) -print-file-name=include) -D_LIBC_LIMITS_H_
# ccache does not keep the call graphs.
ENCLAVE_CC := CCACHE_DISABLE=1 $(CC)
objects = $(patsubst $(ENCLAVE_DIR)/%.c,$(BUILD)/enclave/%.o,$(1)) \
	$(patsubst $(BEARSSL_DIR)/%.c,$(BUILD)/enclave/bearssl/%.o,$(2))
ENCLAVE_OBJECTS := $(call objects,$(ENCLAVE_SOURCES),$(ENCLAVE_VENDOR_SOURCES))
GUARD_OBJECTS := $(call objects,$(GUARD_SOURCES),$(GUARD_VENDOR_SOURCES))
WORD_BITS ?= 32
ifeq ($(WORD_BITS),64)
include long-mode/long-mode.mk
else ifneq ($(WORD_BITS),32)
$(error WORD_BITS must be 32 or 64)
endif

.PHONY: all additions payload
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

# A board.mk may add to these three, give $(ROM) prerequisites, and add `additions::` rules.
COREBOOT_CONFIGS := coreboot.defconfig boards/$(BOARD)/defconfig
SEABIOS_CONFIGS := seabios.defconfig $(wildcard boards/$(BOARD)/seabios.defconfig)
SETTINGS := $(FEATURES:%=CONFIG_SMMLAB_%=y)
-include boards/$(BOARD)/board.mk
include $(if $(FLAVOUR),flavours/flavour.mk)
ifneq ($(filter-out %.patch,$(PATCHES)),)
$(error a folder of patches may hold only .patch files, not $(filter-out %.patch,$(PATCHES)))
endif

additions:: $(ROM)

all: additions
	mkdir -p $(OUT)
	cp $(COREBOOT)/.config $(OUT)/config
	cp $(COREBOOT)/build/smm/smm.elf $(ROM) $(OUT)/

$(ROM): $(COREBOOT)/.config $(GLUE)/enclave.a $(SEABIOS)/out/bios.bin.elf
	$(MAKE) $(COREBOOT_FLAGS)

# SeaBIOS alone. Given back as PAYLOAD_DIR, it saves half of a build after a change to the enclave.
payload: $(SEABIOS)/out/bios.bin.elf
	mkdir -p $(OUT)
	cp $< $(OUT)/

$(SEABIOS)/out/bios.bin.elf:
ifdef PAYLOAD_DIR
	mkdir -p $(@D)
	cp $(PAYLOAD_DIR)/bios.bin.elf $@
else
	mkdir -p $(SEABIOS)
	cp -R $(SEABIOS_DIR)/. $(SEABIOS)
	chmod -R u+w $(SEABIOS)
	cat $(SEABIOS_CONFIGS) > $(SEABIOS)/.config.wanted
	cp $(SEABIOS)/.config.wanted $(SEABIOS)/.config
	$(MAKE) $(SEABIOS_FLAGS) olddefconfig
	sh check-config.sh $(SEABIOS)/.config.wanted $(SEABIOS)/.config
	$(MAKE) $(SEABIOS_FLAGS) out/bios.bin.elf
endif

$(COREBOOT)/Makefile:
	mkdir -p $(COREBOOT)/3rdparty $(COREBOOT)/site-local $(GLUE)
	cp -R $(addprefix $(COREBOOT_DIR)/,Makefile Makefile.mk toolchain.mk payloads spd src tests util) \
		$(COREBOOT)
	cp -R $(COREBOOT_DIR)/3rdparty/vboot $(COREBOOT)/3rdparty
	cp -R glue/*.[ch] glue/Makefile.mk $(ENCLAVE_DIR)/include $(ENCLAVE_DIR)/src/status.c $(GLUE)
	cp glue/Kconfig $(COREBOOT)/site-local
	chmod -R u+w $(COREBOOT)
	printf 'build_id=%s\nenclave_hash=%s\nword_bits=%s\n' $(BUILD_ID) $(ENCLAVE_SOURCE_HASH) \
		$(WORD_BITS) > $(GLUE)/identity
	$(if $(FLAVOUR),$(add_flavour))
	for file in $(PATCHES); do \
		patch -d $(COREBOOT) -p1 --force --fuzz=0 --no-backup-if-mismatch < $$file || \
			{ echo "error: $$file does not apply" >&2; exit 1; }; \
	done

$(COREBOOT)/.config: $(COREBOOT)/Makefile
	cat $(COREBOOT_CONFIGS) > $@.wanted
	printf '%s\n' $(SETTINGS) >> $@.wanted
	cp $@.wanted $@
	$(MAKE) $(COREBOOT_FLAGS) olddefconfig
	sh check-config.sh $@.wanted $@

$(BUILD)/enclave/sleep_guard.o: $(GUARD_OBJECTS) sleep-guard.ld
	$(LD) -m elf_i386 -r -T sleep-guard.ld -o $@ $(GUARD_OBJECTS)

ARCHIVED := $(filter-out $(GUARD_OBJECTS),$(ENCLAVE_OBJECTS)) $(ASSEMBLED_OBJECTS) \
	$(if $(GUARD_SOURCES),$(BUILD)/enclave/sleep_guard.o)
$(GLUE)/enclave.a: $(ARCHIVED) $(COREBOOT)/Makefile $(STACK_CONFIG)
	python3 check-stack.py --config $(STACK_CONFIG) --wiped $(ENCLAVE_STACK_WIPE) \
		--calls indirect-calls.toml $(STACK_CHECK_OPTIONS) $(ENCLAVE_OBJECTS)
	$(AR) rcsD $@ $(ARCHIVED)

$(BUILD)/enclave/bearssl/%.o: $(BEARSSL_DIR)/%.c
	@mkdir -p $(@D)
	$(ENCLAVE_CC) $(ENCLAVE_CPPFLAGS) $(ENCLAVE_CFLAGS) -c -o $@ $<

$(BUILD)/enclave/%.o: $(ENCLAVE_DIR)/%.c $(ENCLAVE_GENERATED)
	@mkdir -p $(@D)
	$(ENCLAVE_CC) $(ENCLAVE_CPPFLAGS) $(ENCLAVE_CFLAGS) -c -o $@ $<
