--- # `python -m smmlab.ansible.role_files` writes this from PowerSettings.
power_driver: "{{ 'qemu' if 'vm' in group_names else 'manual' }}"
power_exclusive: false
power_boot_timeout: 180
power_shutdown_timeout: 60
power_console_command: ""
