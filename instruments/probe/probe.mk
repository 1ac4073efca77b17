OWN_SOURCES += $(wildcard $(INSTRUMENTS)/probe/*.c)

all: $(BUILD)/smmlab-probe
$(BUILD)/smmlab-probe: $(call objects,$(INSTRUMENTS)/probe/*.c base/fail.c base/text.c)
	$(LINK) -o $@ $^ -lcrypto
