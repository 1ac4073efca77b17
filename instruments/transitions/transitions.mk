OWN_SOURCES += $(wildcard $(INSTRUMENTS)/transitions/*.c)

all: $(BUILD)/smmlab-transitions
$(BUILD)/smmlab-transitions: $(call objects,$(INSTRUMENTS)/transitions/*.c) \
	$(call objects,$(INSTRUMENTS)/interfere/cpu_core.c) $(SIGNING)
	$(LINK) -pie -o $@ $^ $(LIBRARIES)
