---
argument_specs:
  main:
    short_description: Give the machine that holds a programmer flashrom and SPI
    options:
      flash_host_name:
        type: str
        required: true
        description: The machine, which is a host of the inventory.
      flash_host_programmer:
        type: str
        required: true
        description: The programmer, as flashrom's -p takes it.
      flash_host_tool:
        type: str
        default: flashrom
        description: The program that writes the chip. Only flashrom is installed for you.
