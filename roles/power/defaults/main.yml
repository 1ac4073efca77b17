--- # `python -m smmlab.ansible.role_files` writes this from PowerSettings.
power_driver: "{{ (group_names | smmlab.lab.kind).power_driver }}"
power_exclusive: false
power_boot_timeout: 180
power_shutdown_timeout: 60
power_console_command: ""
