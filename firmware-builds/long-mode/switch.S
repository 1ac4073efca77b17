/* uint32_t long_mode_call(tables, call): from the handler's flat 32-bit mode, with paging and
 * interrupts off, into the 64-bit signer and back. RSM restores the interrupted code's registers;
 * this restores what the rest of the handler relies on, and EFER, which RSM may not. */

#define CODE_32 0x08
#define CODE_64 0x18
#define EFER 0xc0000080
#define EFER_LONG_MODE 0x100
#define CR4_PAE 0x20
#define CR0_PAGING 0x80000000

    .section .text.long_mode_call, "ax"
    .globl long_mode_call
    .code32
long_mode_call:
    push %ebp
    push %ebx
    push %esi
    push %edi
    mov 20(%esp), %eax
    mov 24(%esp), %edi
    mov %eax, %cr3

    push %cs
    push $restored
    sub $8, %esp
    sgdt (%esp)
    lgdt descriptors

    mov %cr4, %eax
    push %eax
    or $CR4_PAE, %eax
    mov %eax, %cr4

    mov $EFER, %ecx
    rdmsr
    push %edx
    push %eax
    or $EFER_LONG_MODE, %eax
    wrmsr

    mov %esp, %ebp
    mov $signer, %esi
    mov $back, %ebx
    mov %cr0, %eax
    or $CR0_PAGING, %eax
    mov %eax, %cr0
    ljmp $CODE_64, $wide

    .code64
wide:
    /* The registers' upper halves are undefined after the switch. */
    mov %ebp, %esp
    mov %edi, %edi
    mov %esi, %esi
    mov %ebx, %ebx
    and $-16, %rsp
    call *%rsi
    push $CODE_32
    push %rbx
    lretq

    .code32
back:
    mov %ebp, %esp
    mov %eax, %ebx
    mov %cr0, %eax
    and $~CR0_PAGING, %eax
    mov %eax, %cr0
    jmp unpaged
unpaged:
    mov $EFER, %ecx
    pop %eax
    pop %edx
    wrmsr
    pop %eax
    mov %eax, %cr4
    lgdt (%esp)
    add $8, %esp
    lret
restored:
    mov %ebx, %eax
    pop %edi
    pop %esi
    pop %ebx
    pop %ebp
    ret

    .section .rodata.long_mode, "a"
    /* Each is marked as accessed, so the CPU writes to none. The unused first holds the pointer. */
    .balign 8
descriptors:
    .word descriptors_end - descriptors - 1
    .long descriptors
    .word 0
    .quad 0x00cf9b000000ffff
    .quad 0x00cf93000000ffff
    .quad 0x00af9b000000ffff
descriptors_end:

    .balign 64
signer:
    .incbin "signer.bin"

    .section .note.GNU-stack, "", @progbits
