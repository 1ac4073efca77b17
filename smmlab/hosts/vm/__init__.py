"""A VM as a piece of hardware: a chip, a disk, and QEMU to run them."""
