--- # `python -m smmlab.ansible.role_files` writes this from FlashSettings.
flash_programmer: "{{ 'dummy:emulate=MX25L6436,image=chip.bin' if 'vm' in group_names else '' }}"
flash_host: "{{ vm_host | default('localhost') if 'vm' in group_names else flash_programmer | smmlab.lab.usual_flash_host(inventory_hostname) }}"
flash_chip: "{{ 'MX25L6405D' if 'vm' in group_names else '' }}"
flash_tool: flashrom
flash_rescue_programmer: ""
flash_rescue_host: "{{ vm_host | default('localhost') if 'vm' in group_names else 'localhost' }}"
flash_wired: "{{ 'vm' in group_names }}"
flash_unattended: false
flash_over_unknown: false
flash_graphics: ""
flash_yes: false
flash_clip_on: ""
flash_rom: ""
flash_backup: ""
flash_by_rescue: false
flash_bring_up: false
