--- # `python -m smmlab.ansible.role_files` writes this from PowerSettings.
argument_specs:
  main:
    short_description: How a host is turned on and off, for the roles that depend on this one
    options:
      power_driver:
        type: str
        description: A shipped driver, or a file in the lab's power_drivers/. The default depends on the host.
      power_exclusive:
        type: bool
        default: false
        description: No other controller uses this host, so its power may be cut when it shows no lease.
      power_boot_timeout:
        type: float
        default: 180
        description: Seconds from power-on until SSH must answer.
      power_shutdown_timeout:
        type: float
        default: 60
        description: Seconds before a shutdown is cut short.
      power_console_command:
        type: list
        elements: str
        default: ""
        description: Prints the serial console, for the boot's log.
