--- # `python -m smmlab.ansible.role_files` writes this from FirmwareSettings.
firmware_board: "{{ (group_names | smmlab.lab.kind).board }}"
firmware_source: "{{ (group_names | smmlab.lab.kind).firmware_source }}"
firmware_size: ""
firmware_lbmk: ""
firmware_flavour: ""
firmware_word_bits: ""
firmware_lock: ""
