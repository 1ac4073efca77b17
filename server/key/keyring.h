/* The keys that this process has opened. They stay open, for the workers that it may fork. */
#ifndef KEY_KEYRING_H
#define KEY_KEYRING_H

#include "key/reference.h"
#include "key/signer.h"

/* A backend serves one key in a process, so a second key of the same mode is refused. */
struct signer *keyring_open(const struct reference *reference);

#endif
