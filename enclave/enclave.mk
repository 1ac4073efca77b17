# What a program needs to compile the enclave in. Set ENCLAVE_DIR and BUILD first.

# The pinned sources, unless others are named.
enclave_fetch = $(or $(shell cd $(ENCLAVE_DIR)/.. && python3 -m smmlab.firmware.sources $(1)), \
	$(error cannot fetch $(1): set $(2) to its source, which firmware-builds/sources.toml names))
BEARSSL_DIR := $(or $(BEARSSL_DIR),$(call enclave_fetch,bearssl,BEARSSL_DIR))
ifeq ($(wildcard $(BEARSSL_DIR)/inc/bearssl.h),)
$(error BEARSSL_DIR is '$(BEARSSL_DIR)', which does not hold BearSSL's source)
endif

FIAT_DIR := $(or $(FIAT_DIR),$(call enclave_fetch,fiat,FIAT_DIR))
enclave_fiat := $(FIAT_DIR)/ec/native
ifeq ($(wildcard $(enclave_fiat)/np256_64.h),)
$(error FIAT_DIR is '$(FIAT_DIR)', which does not hold mirage-crypto's copy of fiat-crypto)
endif

SECP256K1_DIR := $(or $(SECP256K1_DIR),$(call enclave_fetch,secp256k1,SECP256K1_DIR))
ifeq ($(wildcard $(SECP256K1_DIR)/src/modinv64_impl.h),)
$(error SECP256K1_DIR is '$(SECP256K1_DIR)', which does not hold libsecp256k1's source)
endif
export BEARSSL_DIR FIAT_DIR SECP256K1_DIR

enclave_find = $(sort $(patsubst $(1)/%,%,$(wildcard $(addprefix $(1)/,$(2)))))

enclave_files := $(call enclave_find,$(ENCLAVE_DIR),enclave.mk include/*/*.h src/*.[ch])
enclave_vendor_files := $(call enclave_find,$(BEARSSL_DIR),inc/*.h src/*.h) \
	src/mac/hmac.c src/rand/hmac_drbg.c
enclave_included := src/codec/dec32be.c src/codec/enc32be.c src/hash/sha2small.c
enclave_fiat_files := p256_32.h p256_64.h np256_32.h np256_64.h
enclave_secp256k1_files := $(call enclave_find,$(SECP256K1_DIR),src/int128*.h src/modinv*.h)

# Objects that include fiat-crypto need these copies, which call src/fiat_primitives.h.
ENCLAVE_GENERATED := $(addprefix $(BUILD)/fiat/,$(enclave_fiat_files))
.SECONDARY: $(ENCLAVE_GENERATED)
$(BUILD)/fiat/%.h: $(enclave_fiat)/%.h $(ENCLAVE_DIR)/enclave.mk
	@mkdir -p $(@D)
	sed -E -e '1i #line 1 "$<"' \
		-e 's/^  fiat_n?p256_(addcarryx|subborrowx|mulx|cmovznz)_u(32|64)/  enclave_\1/' $< >$@.new
	mv $@.new $@

ENCLAVE_SOURCES := $(addprefix $(ENCLAVE_DIR)/,$(filter %.c,$(enclave_files)))
ENCLAVE_VENDOR_SOURCES := $(addprefix $(BEARSSL_DIR)/,$(filter %.c,$(enclave_vendor_files)))

# The hash is compiled in, so the enclave's objects should depend on all of these.
ENCLAVE_HASHED_FILES := $(addprefix $(ENCLAVE_DIR)/,$(enclave_files)) \
	$(addprefix $(BEARSSL_DIR)/,$(enclave_vendor_files) $(enclave_included)) $(ENCLAVE_GENERATED) \
	$(addprefix $(SECP256K1_DIR)/,$(enclave_secp256k1_files))

ENCLAVE_SOURCE_HASH := $(shell \
	sums=$$(cd $(ENCLAVE_DIR) && sha256sum $(enclave_files)) && \
	vendor_sums=$$(cd $(BEARSSL_DIR) && sha256sum $(enclave_vendor_files) $(enclave_included)) && \
	fiat_sums=$$(cd $(enclave_fiat) && sha256sum $(enclave_fiat_files)) && \
	secp256k1_sums=$$(cd $(SECP256K1_DIR) && sha256sum $(enclave_secp256k1_files)) && \
	printf '%s\n' "$$sums" "$$vendor_sums" "$$fiat_sums" "$$secp256k1_sums" | sha256sum | cut -c1-64)
ifeq ($(ENCLAVE_SOURCE_HASH),)
$(error cannot read the enclave's sources in $(ENCLAVE_DIR), or those of its libraries)
endif

# Bytes of stack that are cleared after work on a secret. The firmware build checks that they suffice.
ENCLAVE_STACK_WIPE ?= 6144

# The features are outside the source's hash, so the servers need no other build for them.
ifneq ($(filter INTEGRITY_MONITOR,$(FEATURES)),)
ENCLAVE_SOURCES += $(sort $(wildcard $(ENCLAVE_DIR)/monitor/*.c))
ENCLAVE_VENDOR_SOURCES += $(BEARSSL_DIR)/src/symcipher/poly1305_ctmul.c
enclave_features := -DENCLAVE_MONITOR
endif
ifneq ($(filter SLEEP_GUARD,$(FEATURES)),)
GUARD_SOURCES := $(sort $(wildcard $(ENCLAVE_DIR)/sleep_guard/*.c))
GUARD_VENDOR_SOURCES := $(filter-out $(ENCLAVE_VENDOR_SOURCES),$(addprefix $(BEARSSL_DIR)/src/,\
	codec/ccopy.c ec/ec_p256_m31.c ec/ec_secp256r1.c symcipher/chacha20_ct.c symcipher/poly1305_ctmul.c))
ENCLAVE_SOURCES += $(GUARD_SOURCES)
ENCLAVE_VENDOR_SOURCES += $(GUARD_VENDOR_SOURCES)
endif
enclave_operations := $(patsubst op_%.c,EACH(%),$(filter op_%.c,$(notdir $(ENCLAVE_SOURCES))))

# BearSSL's unaligned loads are undefined behaviour, so they are turned off.
ENCLAVE_CPPFLAGS := -I$(ENCLAVE_DIR)/include \
	-isystem $(BEARSSL_DIR)/inc -isystem $(BEARSSL_DIR)/src -isystem $(BUILD)/fiat \
	-isystem $(SECP256K1_DIR)/src \
	-DBR_LE_UNALIGNED=0 -DBR_BE_UNALIGNED=0 -DENCLAVE_STACK_WIPE=$(ENCLAVE_STACK_WIPE) \
	'-DENCLAVE_OPERATIONS=$(enclave_operations)' $(enclave_features) \
	-DENCLAVE_SOURCE_HASH_BYTES=$(shell echo $(ENCLAVE_SOURCE_HASH) | sed 's/../0x&,/g')
