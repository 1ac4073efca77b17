/* Moves the sleep guard's code out of the handler's text, all of which each signature checks. */
SECTIONS
{
    .data.sleep_guard : {
        guard_code = .;
        *(.text .text.* .rodata .rodata.*)
        guard_code_end = .;
    }
}
