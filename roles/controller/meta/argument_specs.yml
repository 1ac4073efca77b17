---
argument_specs:
  main:
    short_description: Give the controller its packages, sources, build root and guest image
    options: {}
