/* The firmware's 32-bit code finds its constants by address, so they have a fixed one. It calls
 * only by distance, so it can run anywhere below 4 GiB, and an attacker is not told where. */
ENTRY(i686_entry)

SECTIONS
{
    .text 0 : { *(.entry) *(.text .text.*) }
    /* Above a program's heap and the first mappings of MAP_32BIT, and below ASan's shadow. */
    constants_address = 0x7f000000;
    .rodata constants_address : { *(.rodata .rodata.*) }
    .unwanted : { *(.data .data.* .bss .bss.* COMMON) }
    /DISCARD/ : { *(.note.* .comment .eh_frame) }
}

ASSERT(SIZEOF(.unwanted) == 0, "the signer may have no variables")
