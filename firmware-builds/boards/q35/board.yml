---
title: QEMU Q35
coreboot_option: BOARD_EMULATION_QEMU_X86_Q35
sizes_mib: [8]
emulated: true
word_bits: 64
