---
argument_specs:
  main:
    short_description: Connect to VMs and laptops as the lab does, and define lab_become
    options: {}
