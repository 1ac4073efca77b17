---
# The kernel's parameters, each with its value.
sysctl_settings:
  net.ipv4.tcp_max_syn_backlog: 4096
