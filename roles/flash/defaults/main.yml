--- # `python -m smmlab.ansible.role_files` writes this from FlashSettings.
# flashrom's -p.
flash_programmer: "{{ (group_names | smmlab.lab.kind).flash_programmer }}"

# Where flashrom runs.
flash_host: >-
  {{ vm_host | default('localhost') if (group_names | smmlab.lab.kind).is_vm else flash_programmer |
  smmlab.lab.usual_flash_host(inventory_hostname) }}

# flashrom's -c, if several chips match.
flash_chip: "{{ (group_names | smmlab.lab.kind).flash_chip }}"

# flashrom, flashprog, or the path of either.
flash_tool: flashrom

# The clip, for a laptop flashed from inside.
flash_rescue_programmer: ""

# The machine that this clip is wired to.
flash_rescue_host: "{{ vm_host | default('localhost') if (group_names | smmlab.lab.kind).is_vm else 'localhost' }}"

# The clip stays on, and the power driver removes all power.
flash_wired: "{{ (group_names | smmlab.lab.kind).is_vm }}"

# This laptop may be written without --yes.
flash_unattended: false

# Write even if what the chip holds is not firmware.
flash_over_unknown: false

# A T60's graphics, intel or ati, if it cannot be asked.
flash_graphics: ""

# Write to laptops without asking, as --yes does.
flash_yes: false

# The laptop that the clip is on, as with --clip-on.
flash_clip_on: ""

# A ROM of your own, in place of the lab's build.
flash_rom: ""

# The backup to restore.
flash_backup: ""

# Restore by the rescue programmer, as --rescue does.
flash_by_rescue: false

# The host must end up running, as for `up`.
flash_bring_up: false
