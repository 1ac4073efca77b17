/* The 32-bit side of a call from i686.c, and what the signer takes from coreboot. */

/* On the stack: the far return address, then `struct call`. */
    .section .entry, "ax"
    .globl i686_entry
i686_entry:
    popl %esi
    popl %edi
    cmpl $0, 4(%esp)
    je 1f
    call enclave_p256_sign
    jmp 2f
1:  movl 28(%esp), %eax /* the result is this function's second argument */
    movl %eax, 4(%esp)
    call enclave_p256_public_key
2:  pushl %edi
    pushl %esi
    lret
    .size i686_entry, . - i686_entry

/* By words and then by bytes, as in the handler, so that they cost as much. */
    .text
    .globl memcpy
memcpy:
    pushl %esi
    pushl %edi
    movl 12(%esp), %edi
    movl 16(%esp), %esi
    movl 20(%esp), %ecx
    shrl $2, %ecx
    rep movsl
    movl 20(%esp), %ecx
    andl $3, %ecx
    rep movsb
    movl 12(%esp), %eax
    popl %edi
    popl %esi
    ret
    .size memcpy, . - memcpy

    .globl memset
memset:
    pushl %edi
    movl 8(%esp), %edi
    movzbl 12(%esp), %eax
    imull $0x01010101, %eax
    movl 16(%esp), %ecx
    shrl $2, %ecx
    rep stosl
    movl 16(%esp), %ecx
    andl $3, %ecx
    rep stosb
    movl 8(%esp), %eax
    popl %edi
    ret
    .size memset, . - memset

    .section .note.GNU-stack, "", @progbits
