--- # `python -m smmlab.ansible.role_files` writes this from FlashSettings.
flash_programmer: "{{ (group_names | smmlab.lab.kind).flash_programmer }}"
flash_host: "{{ vm_host | default('localhost') if (group_names | smmlab.lab.kind).is_vm else flash_programmer | smmlab.lab.usual_flash_host(inventory_hostname) }}"
flash_chip: "{{ (group_names | smmlab.lab.kind).flash_chip }}"
flash_tool: flashrom
flash_rescue_programmer: ""
flash_rescue_host: "{{ vm_host | default('localhost') if (group_names | smmlab.lab.kind).is_vm else 'localhost' }}"
flash_wired: "{{ (group_names | smmlab.lab.kind).is_vm }}"
flash_unattended: false
flash_over_unknown: false
flash_graphics: ""
flash_yes: false
flash_clip_on: ""
flash_rom: ""
flash_backup: ""
flash_by_rescue: false
flash_bring_up: false
