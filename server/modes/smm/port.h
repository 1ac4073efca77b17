/* The port that raises an SMI. Linux gives it to one thread, and to those that it starts later. */
#ifndef MODES_SMM_PORT_H
#define MODES_SMM_PORT_H

#include <stdbool.h>

bool port_open(void);

/* Each thread calls this before it raises an SMI, which would otherwise crash it. */
bool port_claim(void);

void port_raise_smi(void);

#endif
