/* A key reference: the small PEM file that tells the provider where a key is. It holds no secret.
 *
 *   SEQUENCE { version INTEGER (1), mode UTF8String, key UTF8String } */
#ifndef KEY_REFERENCE_H
#define KEY_REFERENCE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#define REFERENCE_LABEL "SMMLAB KEY"
/* On a lab's host, MODE.ref in this folder leads to the key that the mode serves. */
#define REFERENCE_FOLDER "/etc/smmlab/references"

enum {
    REFERENCE_MAX_SIZE = PATH_MAX + 128
};

struct reference {
    char mode[64];
    char key[PATH_MAX]; /* what --key would take; empty if the mode has only one */
};

/* Refuses a reference that would stand for a throwaway key. */
bool reference_check(const struct reference *reference);

bool reference_print(FILE *stream, const struct reference *reference);
bool reference_parse(const unsigned char *der, long size, struct reference *reference);
bool reference_read(const char *path, struct reference *reference);

#endif
