--- # `python -m smmlab.ansible.role_files` writes this from AttestSettings.
argument_specs:
  main:
    short_description: Check a fresh TPM quote of the host's firmware and key
    options:
      attest_enrol:
        type: bool
        default: false
        description: Pin the TPM's key anew, as --enrol does.
