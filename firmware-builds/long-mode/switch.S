/* uint32_t long_mode_call(tables, call): from the handler's flat 32-bit mode, with paging and
 * interrupts off, into the 64-bit signer and back. RSM restores the interrupted code's registers;
 * this restores what the rest of the handler relies on, and the two MSRs, which RSM may not.
 *
 * An SMI keeps the kernel's task register and PAT, so neither is trusted: with a 16-bit task the
 * switch would fault, and PAT could take the signer's memory out of the cache. */

#define CODE_32 0x08
#define CODE_64 0x18
#define TASK 0x20
#define DESCRIPTORS_SIZE 40
#define PAT 0x277
#define PAT_AT_RESET 0x00070406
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

    /* No fault may reach a handler of the kernel's. */
    push $0
    push $0
    lidt (%esp)

    /* The descriptors are on the stack, as loading the task register writes to its own. */
    push $0x00008900 /* a 32-bit task, whose segment nothing reads */
    push $0x00000067
    push $0x00af9b00 /* 64-bit code */
    push $0x0000ffff
    push $0x00cf9300 /* data */
    push $0x0000ffff
    push $0x00cf9b00 /* 32-bit code */
    push $0x0000ffff
    sub $8, %esp     /* the unused first one holds the table's limit and address */
    movw $DESCRIPTORS_SIZE - 1, (%esp)
    mov %esp, 2(%esp)
    lgdt (%esp)
    mov $TASK, %eax
    ltr %ax

    mov $PAT, %ecx
    rdmsr
    push %edx
    push %eax
    mov $PAT_AT_RESET, %eax
    mov %eax, %edx
    wrmsr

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
    mov $PAT, %ecx
    pop %eax
    pop %edx
    wrmsr
    add $DESCRIPTORS_SIZE + 8, %esp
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
    .balign 64
signer:
    .incbin "signer.bin"
    .include "signer.symbols"

    .section .note.GNU-stack, "", @progbits
