--- # `python -m smmlab.ansible.role_files` writes this from VmSettings.
# QEMU's model.
vm_cpu: core2duo

# How many CPUs the guest has.
vm_cpus: 2

# The guest's RAM, in MiB or with a unit, such as 2G.
vm_memory: 1024

# What the VM has (at first KVM, if a trial boot passes), KVM, or emulation.
vm_accel: auto

# What runs QEMU: localhost, or a host of the inventory.
vm_host: localhost

# Whether the guest has a TPM 2.0, emulated by swtpm.
vm_tpm: true
