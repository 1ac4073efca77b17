---
argument_specs:
  main:
    short_description: Install the Debian packages that a machine lacks
    options:
      packages_names:
        type: list
        elements: str
        required: true
        description: Debian's names. A package that provides one of them counts as it.
      packages_host:
        type: str
        description: "The machine that gets the packages: a host of the inventory, or localhost for the controller."
