# WORD_BITS=64: the signer is a block of 64-bit code, and a gate takes its place in the handler.

WIDE := $(BUILD)/enclave/wide
LONG_MODE_TABLE_ROOM := 16384
# In place of -m32 and -fno-pie. A leaf's red zone would lie outside the stack's bound.
WIDE_CFLAGS := $(filter-out -m32 -march=i686 -fno-pie,$(ENCLAVE_CFLAGS)) \
	-m64 -march=x86-64 -fpie -fvisibility=hidden -mno-red-zone -fno-tree-loop-distribute-patterns
LONG_MODE_CPPFLAGS := $(ENCLAVE_CPPFLAGS) -I$(ENCLAVE_DIR)/src \
	-DLONG_MODE_TABLE_ROOM=$(LONG_MODE_TABLE_ROOM)

SIGNER_NAMES := comb comb_table curve field image_sums invert limbs nonce p256 p256_check scalar
WIDE_OBJECTS := $(patsubst %,$(WIDE)/src/%.o,$(SIGNER_NAMES) declassify sha2small) \
	$(WIDE)/long-mode/entry.o $(WIDE)/long-mode/memory.o
ENCLAVE_OBJECTS := $(BUILD)/enclave/gate.o \
	$(filter-out $(SIGNER_NAMES:%=$(BUILD)/enclave/src/%.o),$(ENCLAVE_OBJECTS))
ASSEMBLED_OBJECTS := $(BUILD)/enclave/switch.o
STACK_CHECK_OPTIONS := --below $(LONG_MODE_TABLE_ROOM) --gate long_mode_call \
	$(addprefix --behind-gate=,$(WIDE_OBJECTS))

$(WIDE)/signer.bin: $(WIDE_OBJECTS) long-mode/signer.ld
	$(LD) -m elf_x86_64 --gc-sections -T long-mode/signer.ld -o $(WIDE)/signer.elf $(WIDE_OBJECTS)
	objcopy -O binary -j .text $(WIDE)/signer.elf $@

# Names the block's functions in smm.elf, for profiles. The number keeps static ones apart.
$(WIDE)/signer.symbols: $(WIDE)/signer.bin
	readelf --syms --wide $(WIDE)/signer.elf | awk '$$4 == "FUNC" { name = $$8 ".wide" NR; \
		printf ".set %s, signer + 0x%s\n.size %s, %s\n.type %s, @function\n", \
			name, $$2, name, $$3, name }' > $@

$(BUILD)/enclave/switch.o: long-mode/switch.S $(WIDE)/signer.bin $(WIDE)/signer.symbols
	$(ENCLAVE_CC) -m32 -Wa,-I$(WIDE) -c -o $@ $<

$(BUILD)/enclave/gate.o: long-mode/gate.c
	@mkdir -p $(@D)
	$(ENCLAVE_CC) $(LONG_MODE_CPPFLAGS) $(ENCLAVE_CFLAGS) -c -o $@ $<

define compile_wide
@mkdir -p $(@D)
$(ENCLAVE_CC) $(LONG_MODE_CPPFLAGS) $(WIDE_CFLAGS) -c -o $@ $<
endef

$(WIDE)/src/%.o: $(ENCLAVE_DIR)/src/%.c $(ENCLAVE_GENERATED)
	$(compile_wide)
$(WIDE)/long-mode/%.o: long-mode/%.c
	$(compile_wide)
