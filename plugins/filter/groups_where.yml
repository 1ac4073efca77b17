---
DOCUMENTATION:
  name: groups_where
  short_description: Lists the groups of some kinds of host
  description: The list can stand as a play's C(hosts).
  options:
    _input:
      description: The field of the kind that must be true, such as C(is_laptop).
      type: str
      required: true
