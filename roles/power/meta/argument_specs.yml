---
argument_specs:
  main:
    short_description: How a host is turned on and off, for the roles that depend on this one
    options:
      power_driver:
        type: str
        description: A module under smmlab/power/drivers.
      power_exclusive:
        type: raw
        description: No other controller uses this host, so its power may be cut when it shows no lease.
      power_boot_timeout:
        type: float
        description: Seconds from power-on until SSH must answer.
      power_shutdown_timeout:
        type: float
        description: Seconds that a clean shutdown may take before the power is cut.
      power_on_command:
        type: raw
        description: For the driver `command`; run on the controller, with no shell.
      power_off_command:
        type: raw
        description: Cuts the power.
      power_status_command:
        type: raw
        description: Prints `on` or `off`.
      power_console_command:
        type: raw
        description: Prints the serial console, which is logged while the host boots.
      power_wol_mac:
        type: str
        description: For the driver `wol`; the address of the host's Ethernet port.
      power_wol_address:
        type: str
        description: Where the wake-up packet is sent.
      power_wol_port:
        type: int
        description: Its UDP port.
