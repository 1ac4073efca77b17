# make [BUILD=dir]; make lint
BUILD ?= build
# QEMU fixes the callbacks' parameters.
FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wconversion -Wno-unused-parameter

$(BUILD)/counter.so: counter.c qemu_api.h
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -Werror -O2 -shared -fPIC -o $@ $<

.PHONY: lint
lint:
	clang-tidy --quiet --checks=-misc-unused-parameters counter.c -- $(FLAGS)
