---
argument_specs:
  main:
    short_description: Make a laptop's own Debian fit for the lab
    options:
      laptop_only_if_ready:
        type: bool
        default: false
        description: Pass over a laptop that is off or whose power is on hold, instead of failing or setting it up.
