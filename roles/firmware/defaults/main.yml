--- # `python -m smmlab.ansible.role_files` writes this from FirmwareSettings.
firmware_board: "{{ group_names | smmlab.lab.usual_board }}"
firmware_source: "{{ 'coreboot' if 'vm' in group_names else '' }}"
firmware_size: ""
firmware_lbmk: ""
firmware_flavour: ""
firmware_word_bits: ""
firmware_lock: ""
