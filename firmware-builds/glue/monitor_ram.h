#ifndef SMMLAB_MONITOR_RAM_H
#define SMMLAB_MONITOR_RAM_H

#include <enclave/monitor.h>

/* In ramstage: the only memory that the monitor may read. `ram` must be zeroed. */
void list_ram(struct monitor_range ram[MONITOR_MAX_RAM_RANGES]);

#endif
