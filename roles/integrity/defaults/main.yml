--- # `python -m smmlab.ansible.role_files` writes this from MonitorSettings.
# off, report, or refuse, with which a change to the kernel ends all signing.
integrity_monitor: "off"

# The most pages of the kernel that one SMI checks.
integrity_slice: 4

# The time from one slice to the next, from 1ms to 1s.
integrity_interval: 20ms
