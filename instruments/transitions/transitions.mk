OWN_SOURCES += $(wildcard transitions/*.c)

all: $(BUILD)/smmlab-transitions
$(BUILD)/smmlab-transitions: $(call objects,transitions/*.c) $(SIGNING)
	$(LINK) -pie -o $@ $^ $(LIBRARIES)
