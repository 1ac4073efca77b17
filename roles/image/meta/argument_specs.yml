--- # `python -m smmlab.ansible.role_files` writes this from NetworkSettings.
argument_specs:
  main:
    short_description: Make a bootable disk image for a laptop
    options:
      image_address:
        type: raw
        default: ""
        description: The wired port's IPv4 address and prefix length; DHCP if empty.
      image_gateway:
        type: raw
        default: ""
        description: The router, with a fixed address.
      image_dns:
        type: raw
        default: ""
        description: The name server.
