--- # `python -m smmlab.ansible.role_files` writes this from VmSettings.
argument_specs:
  main:
    short_description: Make a VM's flash chip, disk and definition
    options:
      vm_cpu:
        type: str
        description: QEMU's model.
      vm_cpus:
        type: int
        description: How many CPUs the guest has.
      vm_memory:
        type: raw
        description: The guest's RAM, in MiB or with a unit, such as 2G.
      vm_accel:
        type: str
        choices:
          - auto
          - kvm
          - tcg
        description: What the VM has (at first KVM, if a trial boot passes), KVM, or emulation.
      vm_host:
        type: str
        description: "What runs QEMU: localhost, or a host of the inventory."
      vm_tpm:
        type: bool
        description: Whether the guest has a TPM 2.0, emulated by swtpm.
