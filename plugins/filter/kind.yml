---
DOCUMENTATION:
  name: kind
  short_description: Gives the kind of a host
  description: The mapping has C(board), and each field of C(Kind) in smmlab/core/host_kinds.py, such as C(is_vm) and C(may_flash).
  options:
    _input:
      description: The host's C(group_names).
      type: list
      required: true
