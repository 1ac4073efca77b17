---
DOCUMENTATION:
  name: package_list
  short_description: Lists the Debian packages that a job needs
  description: The lists are in smmlab/core/packages.toml, and in the variables of the role C(controller).
  options:
    _input:
      description: The name of a list.
      type: str
      required: true
