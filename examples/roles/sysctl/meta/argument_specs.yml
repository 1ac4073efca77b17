---
argument_specs:
  main:
    short_description: Set kernel parameters, now and at each boot
    options:
      sysctl_settings:
        type: dict
        description: The kernel's parameters, each with its value.
