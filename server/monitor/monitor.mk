OWN_SOURCES += $(wildcard monitor/*.c)
MONITOR_CALLS := monitor/calls.c monitor/kernel_layout.c

all: $(BUILD)/smmlab-monitor $(BUILD)/initrd-init
$(BUILD)/smmlab-monitor: $(call objects,monitor/main.c $(MONITOR_CALLS)) $(SIGNING)
	$(LINK) -pie -o $@ $^ $(LIBRARIES)

# An initrd has no libraries. The linker drops each function that would need one.
INITRD_SOURCES := monitor/initrd_init.c $(MONITOR_CALLS) $(SMM_CALLER_SOURCES)
$(BUILD)/initrd-init: $(call objects,$(INITRD_SOURCES))
	$(CC) -O2 $(OWN_FLAGS) -static -s -ffunction-sections -Wl,--gc-sections -o $@ $(INITRD_SOURCES)
