--- # `python -m smmlab.ansible.role_files` writes this from VmSettings.
argument_specs:
  main:
    short_description: Make a VM's flash chip, disk and definition
    options:
      vm_cpu:
        type: str
        default: core2duo
        description: QEMU's model.
      vm_cpus:
        type: int
        default: 2
        description: How many CPUs the guest has.
      vm_memory:
        type: raw
        default: 1024
        description: The guest's RAM, in MiB or with a unit, such as 2G.
      vm_accel:
        type: str
        choices:
          - auto
          - kvm
          - tcg
        default: auto
        description: What the VM has (at first KVM, if a trial boot passes), KVM, or emulation.
      vm_host:
        type: str
        default: localhost
        description: "What runs QEMU: localhost, or a host of the inventory."
      vm_tpm:
        type: bool
        default: true
        description: Whether the guest has a TPM 2.0, emulated by swtpm.
