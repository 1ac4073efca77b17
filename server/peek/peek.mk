OWN_SOURCES += peek/main.c

all: $(BUILD)/smmlab-peek
$(BUILD)/smmlab-peek: $(call objects,peek/main.c)
	$(LINK) -pie -o $@ $^
