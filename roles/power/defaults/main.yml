--- # `python -m smmlab.ansible.role_files` writes this from PowerSettings.
# A shipped driver, or a file in the lab's power_drivers/.
power_driver: "{{ (group_names | smmlab.lab.kind).power_driver }}"

# No other controller uses this host, so its power may be cut when it shows no lease.
power_exclusive: false

# Seconds from power-on until SSH must answer.
power_boot_timeout: 180

# Seconds before a shutdown is cut short.
power_shutdown_timeout: 60

# Prints the serial console, for the boot's log.
power_console_command: ""
