# Tests and checks of the enclave. The server and the firmware build it through enclave.mk.

# Relative, because make cannot take a space in the checkout's path.
ENCLAVE_DIR := .
BUILD ?= build
# The sanitizers make frames several times larger.
ENCLAVE_STACK_WIPE ?= 16384
include enclave.mk

CFLAGS := -std=c11 -O2 -g -fsanitize=address,undefined -fno-sanitize-recover=all
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes -Wvla -Werror
OBJECTS := $(patsubst $(ENCLAVE_DIR)/%.c,$(BUILD)/%.o,$(ENCLAVE_SOURCES)) \
	$(patsubst $(BEARSSL_DIR)/%.c,$(BUILD)/bearssl/%.o,$(ENCLAVE_VENDOR_SOURCES)) \
	$(BUILD)/tests/support.o
# Each feature is in a build of its own.
FEATURE := $(if $(filter SLEEP_GUARD,$(FEATURES)),sleep_guard,$(if $(FEATURES),monitor))
USUAL_TESTS := $(filter-out %_monitor.c %_sleep_guard.c,$(wildcard tests/test_*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(if $(FEATURE),tests/test_$(FEATURE).c,$(USUAL_TESTS)))
WITH_MONITOR = $(MAKE) FEATURES=INTEGRITY_MONITOR BUILD=$(BUILD)/with-monitor
WITH_GUARD = $(MAKE) FEATURES=SLEEP_GUARD BUILD=$(BUILD)/with-sleep-guard
FUZZER := tests/fuzz_$(or $(FEATURE),mailslot)

FUZZ_SECONDS ?= 600
FUZZ_RUNS ?= -1
FUZZ_SEED ?= 0
FUZZ := $(BUILD)/fuzz

.PHONY: test fuzz fuzz-monitor fuzz-sleep-guard lint source-hash clean
.SECONDARY:

test: $(TESTS)
	@set -e; for program in $^; do $$program; done
	$(if $(FEATURES),,$(WITH_MONITOR) test)
	$(if $(FEATURES),,$(WITH_GUARD) test)

# The arithmetic is not traced for coverage: it takes one path, and would be many times slower.
UNTRACED := $(patsubst %,src/%.c,comb curve field image_sums invert limbs scalar sha2small)

# BearSSL calls its hashes through pointers of another type, which newer clang reports.
fuzz:
	$(MAKE) CC=clang BUILD=$(FUZZ) \
		COVERAGE=-fsanitize=fuzzer-no-link VENDOR_CFLAGS=-fno-sanitize=function \
		$(FUZZ)/$(FUZZER)
	mkdir -p $(FUZZ)/corpus
	$(FUZZ)/$(FUZZER) -max_total_time=$(FUZZ_SECONDS) -runs=$(FUZZ_RUNS) \
		-seed=$(FUZZ_SEED) -max_len=8192 -timeout=60 -artifact_prefix=$(FUZZ)/ $(FUZZ)/corpus

fuzz-monitor:
	$(WITH_MONITOR) fuzz

fuzz-sleep-guard:
	$(WITH_GUARD) fuzz

lint: $(ENCLAVE_GENERATED)
	clang-tidy --quiet $(ENCLAVE_SOURCES) $(wildcard monitor/*.c sleep_guard/*.c tests/*.c) \
		-- -std=c11 $(ENCLAVE_CPPFLAGS)

source-hash:
	@echo $(ENCLAVE_SOURCE_HASH)

clean:
	rm -f $(OBJECTS) $(TESTS) $(TESTS:=.o)
	rm -rf $(FUZZ) $(BUILD)/with-monitor $(BUILD)/with-sleep-guard $(BUILD)/fiat

$(BUILD)/tests/test_%: $(BUILD)/tests/test_%.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcrypto $(LDLIBS)

$(BUILD)/tests/test_jitter: LDLIBS += -lm

$(BUILD)/tests/test_faults: LDFLAGS += \
	-Wl,--wrap=enclave_field_multiply,--wrap=enclave_scalar_multiply,--wrap=enclave_limbs_read \
	-Wl,--wrap=enclave_invert,--wrap=enclave_nonce_derive,--wrap=enclave_p256_sign

$(BUILD)/tests/fuzz_%: $(BUILD)/tests/fuzz_%.o $(OBJECTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ -lcrypto

$(BUILD)/bearssl/%.o: $(BEARSSL_DIR)/%.c enclave.mk Makefile
	@mkdir -p $(@D)
	$(CC) $(ENCLAVE_CPPFLAGS) $(CFLAGS) $(VENDOR_CFLAGS) -c -o $@ $<

$(BUILD)/%.o: %.c $(ENCLAVE_HASHED_FILES) $(wildcard monitor/*.h sleep_guard/*.h tests/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(ENCLAVE_CPPFLAGS) $(CFLAGS) $(WARNINGS) \
		$(if $(filter-out $(UNTRACED),$(filter src/% monitor/% sleep_guard/%,$<)),$(COVERAGE)) -c -o $@ $<
