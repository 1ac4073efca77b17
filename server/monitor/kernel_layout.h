#ifndef MONITOR_KERNEL_LAYOUT_H
#define MONITOR_KERNEL_LAYOUT_H

#include <enclave/monitor.h>

/* The running kernel's, from /proc. It needs root. */
bool kernel_layout_read(struct monitor_kernel *kernel);

#endif
