# make [BUILD=dir] [BEARSSL_DIR=dir] [FIAT_DIR=dir] [SECP256K1_DIR=dir] [SANITIZE=1];
# make test; make lint; make clean
# make fuzz, or fuzz-NAME [FUZZ_SECONDS=n] [FUZZ_RUNS=n] [FUZZ_SEED=n]
BUILD ?= build
CFLAGS ?= $(if $(SANITIZE),-Og,-O2) -g
ENCLAVE_DIR := ../enclave
INSTRUMENTS := ../instruments
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

ifneq ($(MAKECMDGOALS),clean)
require = $(if $(shell $(CC) -E -include $1 -x c /dev/null >/dev/null 2>&1 && echo found),,\
	$(error cannot compile with <$1>: install the Debian package $2))
$(call require,stdio.h,build-essential)
$(call require,openssl/core_dispatch.h,libssl-dev)
$(call require,event2/event.h,libevent-dev)
$(call require,http_parser.h,libhttp-parser-dev)
$(call require,nghttp2/nghttp2.h,libnghttp2-dev)
$(call require,p11-kit-1/p11-kit/pkcs11.h,libp11-kit-dev)
$(call require,seccomp.h,libseccomp-dev)
$(call require,tss2/tss2_sys.h,libtss2-dev)

include $(ENCLAVE_DIR)/enclave.mk
endif

ifdef SANITIZE
HARDENING := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
HARDENING := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
endif
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
OWN_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -I$(ENCLAVE_DIR)/include $(WARNINGS) \
	-isystem /usr/include/p11-kit-1 -DBUILT_SIGNER_HASH=\"$(ENCLAVE_SOURCE_HASH)\"
COMPILE := $(CC) -march=x86-64 -fPIC -fvisibility=hidden $(HARDENING) $(CPPFLAGS) $(CFLAGS)
LINK := $(COMPILE) -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS)
LIBRARIES := -lssl -lcrypto -levent_core -lhttp_parser -lnghttp2 -lseccomp

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(subst $(INSTRUMENTS)/,instruments/,$(sort $(wildcard $1))))
enclave_object = $(BUILD)/obj/enclave/$(notdir $(1:.c=.o))
ENCLAVE_ALL := $(ENCLAVE_SOURCES) $(ENCLAVE_VENDOR_SOURCES)
ENCLAVE_OBJECTS := $(foreach source,$(ENCLAVE_ALL),$(call enclave_object,$(source)))
OWN_SOURCES := $(wildcard $(addsuffix /*.c,base key modes/* httpd keyd signd ctl provider_module pkcs11 \
	tests fuzz))
include signer/signer.mk
COMMON := $(call objects,base/*.c key/keyfile.c) $(SIGNER_OBJECTS) \
	$(filter-out $(COMPILED_SIGNER),$(ENCLAVE_OBJECTS))
SIGNING := $(COMMON) $(call objects,key/*.c modes/*/*.c)
UNIT_TESTS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/test_*.c))
TESTABLE := $(SIGNING) $(filter-out %/main.o,$(call objects,httpd/*.c keyd/*.c))
FUZZERS := $(patsubst fuzz/fuzz_%.c,fuzz-%,$(wildcard fuzz/fuzz_*.c))

.PHONY: all test run-unit-tests fuzz $(FUZZERS) lint clean FORCE
PROGRAMS := $(addprefix $(BUILD)/smmlab-,httpd keyd signd ctl)
MODULES := $(addprefix $(BUILD)/smmlab-,provider.so pkcs11.so)
all: $(PROGRAMS) $(MODULES)

$(BUILD)/smmlab-httpd: $(call objects,httpd/*.c) $(SIGNING)
$(BUILD)/smmlab-keyd: $(call objects,keyd/*.c) $(COMMON)
$(BUILD)/smmlab-signd: $(filter-out %/keyd/main.o,$(call objects,signd/*.c keyd/*.c)) $(SIGNING)
$(BUILD)/smmlab-ctl: $(call objects,ctl/*.c) $(SIGNING)
$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/tests/%.o $(TESTABLE)
$(PROGRAMS) $(UNIT_TESTS):
	$(LINK) -pie -o $@ $^ $(LIBRARIES)

SMM_CALLER_SOURCES := $(wildcard modes/smm/*.c) $(addprefix base/,confine.c fail.c unix_socket.c) \
	$(addprefix key/,backend.c daemon_connection.c private_daemon.c sign_stats.c signer.c)
include monitor/monitor.mk sleep_guard/sleep_guard.mk tpm/tpm.mk
# The programs that measure and inspect a host are built from the same objects.
include $(wildcard $(INSTRUMENTS)/*/*.mk)

$(BUILD)/smmlab-provider.so: $(call objects,provider_module/*.c) $(SIGNING)
$(BUILD)/smmlab-pkcs11.so: $(call objects,pkcs11/*.c) $(SIGNING)
# Never unloaded, since the keys that they have opened stay open.
$(MODULES):
	$(LINK) -shared -Wl,-z,defs,-z,nodelete -o $@ $^ $(LIBRARIES)

$(addprefix $(BUILD)/,$(FUZZERS)): $(BUILD)/fuzz-%: $(BUILD)/obj/fuzz/fuzz_%.o \
	$(BUILD)/obj/fuzz/model_site.o $(TESTABLE)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) $(COVERAGE) $(OWN_FLAGS) -MMD -MP -c -o $@ $<

# Only the instruments have their folder on the include path, so the server cannot depend on them.
$(BUILD)/obj/instruments/%.o: $(INSTRUMENTS)/%.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) $(OWN_FLAGS) -I$(INSTRUMENTS) -MMD -MP -c -o $@ $<

define enclave_rule
$(call enclave_object,$1): $1 $(BUILD)/flags $(ENCLAVE_GENERATED)
	@mkdir -p $$(@D)
	$$(COMPILE) $$(ENCLAVE_CPPFLAGS) $(if $(filter $1,$(ENCLAVE_VENDOR_SOURCES)),$$(VENDOR_CFLAGS)) \
		-c -o $$@ $$<
endef
$(foreach source,$(ENCLAVE_ALL),$(eval $(call enclave_rule,$(source))))

# Changes only when the flags or the enclave do, and then everything is rebuilt.
$(BUILD)/flags: export FLAGS := $(LINK) $(OWN_FLAGS) $(ENCLAVE_CPPFLAGS) $(SIGNER_OBJECTS)
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@printenv FLAGS | cmp -s - $@ || printenv FLAGS >$@

test:
	$(MAKE) SANITIZE=1 BUILD=$(BUILD)/sanitize run-unit-tests

run-unit-tests: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; echo "ok $$test"; done

FUZZ_SECONDS ?= 60
FUZZ_RUNS ?= -1
FUZZ_SEED ?= 0
fuzz: $(FUZZERS)
$(FUZZERS): fuzz-%: build-fuzzers
	@mkdir -p $(BUILD)/fuzz/corpus-$*
	$(BUILD)/fuzz/$@ -max_total_time=$(FUZZ_SECONDS) -runs=$(FUZZ_RUNS) -seed=$(FUZZ_SEED) \
		-max_len=20000 -len_control=5 -timeout=30 -artifact_prefix=$(BUILD)/fuzz/$*- \
		-dict=fuzz/words.dict $(BUILD)/fuzz/corpus-$*

# Coverage of the curve's arithmetic would only slow the search.
# BearSSL calls its hashes through pointers of another type, which newer clang reports.
build-fuzzers: FORCE
	$(MAKE) CC=clang SANITIZE=1 BUILD=$(BUILD)/fuzz CFLAGS='-O1 -g' \
		COVERAGE=-fsanitize=fuzzer-no-link VENDOR_CFLAGS=-fno-sanitize=function \
		$(addprefix $(BUILD)/fuzz/,$(FUZZERS))

# A file a run: clang-tidy 14 carries state between files, and then misjudges va_list.
lint: $(addprefix lint/,$(OWN_SOURCES))
lint/%: FORCE
	clang-tidy --quiet $* -- $(OWN_FLAGS) $(if $(filter $(INSTRUMENTS)/%,$*),-I$(INSTRUMENTS))

clean:
	rm -rf $(addprefix $(BUILD)/,obj sanitize fuzz fiat flags smmlab-* initrd-init) $(UNIT_TESTS)

-include $(patsubst %.o,%.d,$(call objects,$(OWN_SOURCES)))
