--- # `python -m smmlab.ansible.role_files` writes this from FlashSettings.
argument_specs:
  main: &id001
    short_description: Write a ROM or a stored backup to a host's chip, with a way back
    options:
      flash_programmer:
        type: str
        description: flashrom's -p.
      flash_host:
        type: str
        description: Where flashrom runs.
      flash_chip:
        type: str
        description: flashrom's -c, if several chips match.
      flash_tool:
        type: str
        description: flashrom, flashprog, or the path of either.
      flash_rescue_programmer:
        type: str
        description: The clip, for a laptop flashed from inside.
      flash_rescue_host:
        type: str
        description: The machine that this clip is wired to.
      flash_wired:
        type: bool
        description: The clip stays on, and the power driver removes all power.
      flash_unattended:
        type: bool
        description: This laptop may be written without --yes.
      flash_over_unknown:
        type: bool
        description: Write even if what the chip holds is not firmware.
      flash_graphics:
        type: raw
        description: A T60's graphics, intel or ati, if it cannot be asked.
      flash_yes:
        type: bool
        description: As --yes.
      flash_clip_on:
        type: str
        description: As --clip-on.
      flash_rom:
        type: str
        description: As --rom.
      flash_backup:
        type: str
        description: The backup to restore.
      flash_by_rescue:
        type: bool
        description: As --rescue.
      flash_bring_up:
        type: bool
        description: The host must end up running, as for `up`.
  restore: *id001
