#ifndef MODES_SMM_THROUGH_DAEMON_H
#define MODES_SMM_THROUGH_DAEMON_H

#include "key/backend.h"

/* The same key for anyone but root: smmlab-signd raises the SMI, for the members of one group. */
extern const struct backend smm_through_daemon;

#endif
