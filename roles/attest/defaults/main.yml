--- # `python -m smmlab.ansible.role_files` writes this from AttestSettings.
attest_enrol: false
