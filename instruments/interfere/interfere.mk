OWN_SOURCES += $(wildcard $(INSTRUMENTS)/interfere/*.c)

all: $(BUILD)/smmlab-interfere
$(BUILD)/smmlab-interfere: $(call objects,$(INSTRUMENTS)/interfere/*.c $(MONITOR_CALLS)) $(SIGNING)
	$(LINK) -pie -o $@ $^ $(LIBRARIES)
