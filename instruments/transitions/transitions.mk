OWN_SOURCES += $(wildcard $(INSTRUMENTS)/transitions/*.c)

all: $(BUILD)/smmlab-transitions
$(BUILD)/smmlab-transitions: $(call objects,$(INSTRUMENTS)/transitions/*.c) $(SIGNING)
	$(LINK) -pie -o $@ $^ $(LIBRARIES)
