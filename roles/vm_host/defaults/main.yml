---
# The machine that is to run the VM: a host of the inventory, or localhost.
vm_host_name: "{{ vm_host | default('localhost') }}"
