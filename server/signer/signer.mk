# The enclave's signer is compiled here, unless SIGNER names the firmware's, as firmware.mk makes it.
WORD_BITS ?= 64
OWN_SOURCES += $(wildcard signer/*.c)
OWN_FLAGS += -DENCLAVE_STACK_WIPE=$(ENCLAVE_STACK_WIPE)
COMPILED_SIGNER := $(call enclave_object,p256.c)
SIGNER ?= $(COMPILED_SIGNER)
SIGNER_OBJECTS := $(SIGNER) $(call objects,signer/$(if $(filter 32,$(WORD_BITS)),i686,x86_64).c)

# Built in any case, for the enclave's tests.
all: $(COMPILED_SIGNER)
