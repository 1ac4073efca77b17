#include "key/keyring.h"

#include "base/fail.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct entry *next;
    struct reference reference;
    struct signer signer;
};

static struct entry *entries;

static struct signer *add(const struct reference *reference)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry) {
        fail("out of memory");
        return NULL;
    }
    *entry = (struct entry){.next = entries, .reference = *reference};
    struct backend_options options = {.key = entry->reference.key};
    if (!signer_open(&entry->signer, reference->mode, &options)) {
        free(entry);
        return NULL;
    }
    entries = entry;
    return &entry->signer;
}

static struct signer *find_or_add(const struct reference *reference)
{
    struct entry *entry = entries;
    while (entry && strcmp(entry->reference.mode, reference->mode) != 0)
        entry = entry->next;
    if (!entry)
        return add(reference);
    if (strcmp(entry->reference.key, reference->key) != 0) {
        fail("a process can use one key of mode %s, and this one has %s", reference->mode,
             entry->reference.key);
        return NULL;
    }
    /* A program that reloads may do so because the daemon has a new key. */
    return signer_learn_key(&entry->signer) ? &entry->signer : NULL;
}

struct signer *keyring_open(const struct reference *reference)
{
    static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    /* Reading a key file calls the decoders, and so comes back here if it holds a reference. */
    if (pthread_mutex_lock(&lock)) {
        fail("a key reference must name a key, and not another reference");
        return NULL;
    }
    struct signer *signer = find_or_add(reference);
    pthread_mutex_unlock(&lock);
    return signer;
}
