--- # `python -m smmlab.ansible.role_files` writes this from FlashSettings.
argument_specs:
  main: &id001
    short_description: Write a ROM or a stored backup to a host's chip, with a way back
    options:
      flash_programmer:
        type: str
        description: flashrom's -p. The default depends on the host.
      flash_host:
        type: str
        description: Where flashrom runs. The default depends on the host.
      flash_chip:
        type: str
        description: flashrom's -c, if several chips match. The default depends on the host.
      flash_tool:
        type: str
        default: flashrom
        description: flashrom, flashprog, or the path of either.
      flash_rescue_programmer:
        type: str
        default: ""
        description: The clip, for a laptop flashed from inside.
      flash_rescue_host:
        type: str
        description: The machine that this clip is wired to. The default depends on the host.
      flash_wired:
        type: bool
        description: The clip stays on, and the power driver removes all power. The default depends on the host.
      flash_unattended:
        type: bool
        default: false
        description: This laptop may be written without --yes.
      flash_over_unknown:
        type: bool
        default: false
        description: Write even if what the chip holds is not firmware.
      flash_graphics:
        type: str
        choices:
          - ""
          - intel
          - ati
        default: ""
        description: A T60's graphics, intel or ati, if it cannot be asked.
      flash_yes:
        type: bool
        default: false
        description: Write to laptops without asking, as --yes does.
      flash_clip_on:
        type: str
        default: ""
        description: The laptop that the clip is on, as with --clip-on.
      flash_rom:
        type: str
        default: ""
        description: A ROM of your own, in place of the lab's build.
      flash_backup:
        type: str
        default: ""
        description: The backup to restore.
      flash_by_rescue:
        type: bool
        default: false
        description: Restore by the rescue programmer, as --rescue does.
      flash_bring_up:
        type: bool
        default: false
        description: The host must end up running, as for `up`.
  restore: *id001
