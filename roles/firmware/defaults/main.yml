--- # `python -m smmlab.ansible.role_files` writes this from FirmwareSettings.
# A shipped board, or a folder under the lab's boards/.
firmware_board: "{{ (group_names | smmlab.lab.kind).board }}"

# coreboot, libreboot or stock. A laptop must state it.
firmware_source: "{{ (group_names | smmlab.lab.kind).firmware_source }}"

# In MiB, as 8, 8M or 8MiB. Empty means the board's usual.
firmware_size: ""

# Libreboot's lbmk, as a git URL or a path from the lab. Empty means the pinned one.
firmware_lbmk: ""

# A special build, from firmware-builds/flavours.
firmware_flavour: ""

# Of the signer in SMM, 32 or 64. Empty means 64 for a VM and 32 for a laptop.
firmware_word_bits: ""

# Whether a laptop locks its flash. Empty means true, unless flashed from inside.
firmware_lock: ""

# The key in SMM is new at each boot, or lasts as long as the TPM and the firmware.
key_lifetime: boot  # noqa: var-naming[no-role-prefix]

# Whether the key in SMM leaves memory while the host sleeps. It needs a TPM 2.0.
sleep_guard: false  # noqa: var-naming[no-role-prefix]
