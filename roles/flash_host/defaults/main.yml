---
# The program that writes the chip. Only flashrom is installed for you.
flash_host_tool: flashrom
