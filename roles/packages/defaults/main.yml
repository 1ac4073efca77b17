---
# The machine that gets the packages: a host of the inventory, or localhost for the controller.
packages_host: "{{ inventory_hostname }}"
