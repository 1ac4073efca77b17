/* One read-only block that starts with its entry. Nothing relocates it, so it can hold no address. */
ENTRY(long_mode_entry)

SECTIONS
{
    .text 0 : {
        *(.entry) *(.text .text.*) *(.rodata .rodata.*)
    }
    .unwanted : { *(.data .data.* .bss .bss.* COMMON .got .got.*) }
    /DISCARD/ : { *(.note.* .comment .eh_frame) }
}

ASSERT(SIZEOF(.unwanted) == 0, "the 64-bit signer may have no variables, and no tables of addresses")
