---
DOCUMENTATION:
  name: port
  short_description: Gives the port on which a mode's server listens
  description: For a VM, this is the port inside the guest.
  options:
    _input:
      description: The name of a mode, such as C(smm).
      type: str
      required: true
