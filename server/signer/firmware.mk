# The firmware's signer as one object for the server, $(OUT)/signer.o. Give this to make in
# firmware-builds/, after the Makefile there, whose rules and flags then compile it.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
INTERFACE := enclave_p256_public_key enclave_p256_sign enclave_p256_word_bits

ifeq ($(WORD_BITS),64)
# The rest becomes private, or the whole server would use this memcpy.
$(OUT)/signer.o: $(filter-out %/entry.o,$(WIDE_OBJECTS))
	$(LD) -r -o $@ $^
	objcopy $(addprefix --keep-global-symbol=,$(INTERFACE)) $@
else
I686 := $(BUILD)/i686

$(I686)/signer.elf: $(HERE)i686.ld $(HERE)i686_entry.S $(ENCLAVE_OBJECTS)
	mkdir -p $(@D)
	$(CC) -m32 -c -o $(I686)/entry.o $(HERE)i686_entry.S
	$(LD) -m elf_i386 --gc-sections -T $< -o $@ $(I686)/entry.o $(ENCLAVE_OBJECTS)

# The functions keep their names, for profiles.
$(OUT)/signer.o: $(HERE)i686_image.S $(I686)/signer.elf
	objcopy -O binary -j .text $(I686)/signer.elf $(I686)/code
	objcopy -O binary -j .rodata $(I686)/signer.elf $(I686)/constants
	nm --format=posix $(I686)/signer.elf > $(I686)/listing
	sed -nE -e 's/^(\S+) [Tt] (\w+) (\w+)$$/function \1, 0x\2, 0x\3/p' \
		-e 's/^constants_address \w (\w+).*/constants_address = 0x\1/p' \
		$(I686)/listing > $(I686)/symbols
	$(CC) -c -Wa,-I$(I686) -o $@ $<
endif
