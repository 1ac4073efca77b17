---
argument_specs:
  main:
    short_description: Check that a host is fit to measure
    options: {}
