OWN_SOURCES += $(wildcard probe/*.c)

all: $(BUILD)/smmlab-probe
$(BUILD)/smmlab-probe: $(call objects,probe/*.c base/fail.c)
	$(LINK) -o $@ $^ -lcrypto
