OWN_SOURCES += $(INSTRUMENTS)/peek/main.c

# Static, as under emulation even loading the C library would double its time.
all: $(BUILD)/smmlab-peek
$(BUILD)/smmlab-peek: $(call objects,$(INSTRUMENTS)/peek/main.c)
	$(LINK) $(if $(SANITIZE),-pie,-static-pie) -o $@ $^
