---
power_driver: "{{ 'qemu' if 'vm' in group_names else 'manual' }}"
power_exclusive: false
power_boot_timeout: 180
power_shutdown_timeout: 60
power_on_command: ""
power_off_command: ""
power_status_command: ""
power_console_command: ""
power_wol_mac: ""
power_wol_address: 255.255.255.255
power_wol_port: 9
