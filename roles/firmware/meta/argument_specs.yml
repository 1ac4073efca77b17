--- # `python -m smmlab.ansible.role_files` writes this from FirmwareSettings.
argument_specs:
  build:
    short_description: Build a host's firmware into firmware-builds/out
    options:
      firmware_board:
        type: raw
        description: A shipped board, or a folder under the lab's boards/. The default depends on the host.
      firmware_source:
        type: raw
        description: coreboot, libreboot or stock. A laptop must state it. The default depends on the host.
      firmware_size:
        type: raw
        default: ""
        description: In MiB, as 8, 8M or 8MiB. Empty means the board's usual.
      firmware_lbmk:
        type: raw
        default: ""
        description: Libreboot's lbmk, as a git URL or a path from the lab. Empty means the pinned one.
      firmware_flavour:
        type: raw
        default: ""
        description: A special build, from firmware-builds/flavours.
      firmware_word_bits:
        type: raw
        default: ""
        description: Of the signer in SMM, 32 or 64. Empty means 64 for a VM and 32 for a laptop.
      firmware_lock:
        type: raw
        default: ""
        description: Whether a laptop locks its flash. Empty means true, unless flashed from inside.
      key_lifetime:
        type: str
        choices:
          - boot
          - machine
        default: boot
        description: The key in SMM is new at each boot, or lasts as long as the TPM and the firmware.
      sleep_guard:
        type: bool
        default: false
        description: Whether the key in SMM leaves memory while the host sleeps. It needs a TPM 2.0.
