--- # `python -m smmlab.ansible.role_files` writes this from VmSettings.
vm_cpu: core2duo
vm_cpus: 2
vm_memory: 1024
vm_accel: auto
vm_host: localhost
vm_tpm: true
