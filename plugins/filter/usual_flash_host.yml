---
DOCUMENTATION:
  name: usual_flash_host
  short_description: Names the machine on which flashrom usually runs
  description: That is the host itself for the programmer C(internal), and otherwise the controller.
  positional: host
  options:
    _input:
      description: The host's C(flash_programmer).
      type: str
      required: true
    host:
      description: The host's name.
      type: str
      required: true
