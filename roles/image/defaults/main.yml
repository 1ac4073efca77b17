--- # `python -m smmlab.ansible.role_files` writes this from NetworkSettings.
# The wired port's IPv4 address and prefix length; DHCP if empty.
image_address: ""

# The router, with a fixed address.
image_gateway: ""

# The name server.
image_dns: ""
