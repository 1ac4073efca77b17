--- # `python -m smmlab.ansible.role_files` writes this from AttestSettings.
# Pin the TPM's key anew, as --enrol does.
attest_enrol: false
