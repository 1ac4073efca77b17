OWN_SOURCES += $(wildcard interfere/*.c)

all: $(BUILD)/smmlab-interfere
$(BUILD)/smmlab-interfere: $(call objects,interfere/*.c) $(SIGNING)
	$(LINK) -pie -o $@ $^ $(LIBRARIES)
