/* The linked 32-bit signer inside a 64-bit object, and the switch to it. */

.macro function name, offset, size
    .set \name, .Lcode + \offset
    .type \name, @function
    .size \name, \size
.endm

.macro export name
    .globl \name
    .hidden \name
\name:
.endm

/* Whole pages that i686.c moves below 4 GiB. They begin with a function of two arguments: where
 * `struct call` is, at the top of the 32-bit stack, and the selector of the 32-bit code segment. */
    .text
    .balign 4096
    export i686_pages
    /* Of a register that 32-bit code sees, only the lower half comes back. */
    pushq %rbx
    pushq %rbp
    movq %rsp, %r8
    movl %ds, %r9d
    movl %es, %r10d
    movl %edi, %esp
    /* 32-bit code needs data segments, and a 64-bit process has only that of its stack. */
    movl %ss, %eax
    movl %eax, %ds
    movl %eax, %es
    /* Two far addresses: the way back, and the entry. */
    subl $16, %esp
    movl %cs, %eax
    movl %eax, 12(%rsp)
    leal 1f(%rip), %eax
    movl %eax, 8(%rsp)
    movl %esi, 4(%rsp)
    leal .Lcode(%rip), %eax
    movl %eax, (%rsp)
    lretl
1:  movq %r8, %rsp
    movl %r9d, %ds
    movl %r10d, %es
    popq %rbp
    popq %rbx
    ret
    .type i686_pages, @function
    .size i686_pages, . - i686_pages

    .balign 64
.Lcode:
    .incbin "code"
    .balign 4096
    export i686_pages_end

    .include "symbols"

    .section .rodata
    .balign 8
    export i686_constants_address
    .quad constants_address
    export i686_constants
    .incbin "constants"
    export i686_constants_end

    .section .note.GNU-stack, "", @progbits
