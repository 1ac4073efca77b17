--- # `python -m smmlab.ansible.role_files` writes this from MonitorSettings.
argument_specs:
  main:
    short_description: Check a fresh verdict of the integrity monitor in SMM
    options:
      integrity_monitor:
        type: str
        choices:
          - "off"
          - report
          - refuse
        default: "off"
        description: off, report, or refuse, with which a change to the kernel ends all signing.
      integrity_slice:
        type: int
        default: 4
        description: The most pages of the kernel that one SMI checks.
      integrity_interval:
        type: raw
        default: 20ms
        description: The time from one slice to the next, from 1ms to 1s.
