--- # `python -m smmlab.ansible.role_files` writes this from NetworkSettings.
image_address: ""
image_gateway: ""
image_dns: ""
