---
argument_specs:
  main:
    short_description: Make a Debian machine fit to run a VM
    options:
      vm_host_name:
        type: str
        description: "The machine that is to run the VM: a host of the inventory, or localhost. The default is the VM's vm_host."
