OWN_SOURCES += sleep_guard/main.c

# A wake starts it several times, so it loads no library but C's.
SLEEP_SOURCES := sleep_guard/main.c base/flags.c base/text.c $(SMM_CALLER_SOURCES)
all: $(BUILD)/smmlab-sleep
$(BUILD)/smmlab-sleep: $(call objects,$(SLEEP_SOURCES))
	$(LINK) $(OWN_FLAGS) -pie -ffunction-sections -Wl,--gc-sections -o $@ $(SLEEP_SOURCES)
