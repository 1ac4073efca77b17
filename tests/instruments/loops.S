/* A whole firmware for QEMU's Q35 with 128 MiB. For each byte on the serial port it runs a loop of
 * known length in the kernel's half, in SMM and in user space, and then answers with a byte. */

#define ROM 0xf0000
#define TSEG 0x7e00000
#define KERNEL_HALF 0xffffff8000000000
#define TABLES 0x1000
#define INTERRUPTS 0x4000
#define APIC 0x200000
#define TIMER 32
#define SERIAL 0x3f8

.macro spin turns
    mov $\turns, %ecx
1:  dec %ecx
    jnz 1b
.endm

.macro send instruction, register, port, value
    mov $\port, %dx
    mov $\value, %eax
    \instruction \register, %dx
.endm

.macro configure address, value
    send outl, %eax, 0xcf8, 0x80000000 + \address
    send outl, %eax, 0xcfc, \value
.endm

.macro set_msr number, high, low
    mov $\number, %ecx
    mov $\high, %edx
    mov $\low, %eax
    wrmsr
.endm

.macro copy from, to
    mov $\from, %esi
    mov $\to, %edi
    mov $64, %ecx
    rep movsb
.endm

    .code16
start:
    lgdtl %cs:descriptors - start
    mov $1, %eax
    mov %eax, %cr0
    ljmpl $0x08, $protected

relocate:
    movl $TSEG, %cs:0xff00
    rsm

handler: /* 2 * 3000 + 2 */
    spin 3000
    rsm

    .code32
protected:
    mov $0x18, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    copy relocate, 0x38000
    copy handler, TSEG + 0x8000
    configure 0x009c, 0x00031a00 /* 2 MiB of TSEG, and the lock */
    configure 0xf840, 0x601      /* the ports of power management */
    configure 0xf844, 0x80
    send outl, %eax, 0x630, 0x21 /* port 0xb2 raises an SMI */
    send outb, %al, 0xb2, 0

    movl $TABLES + 0x1007, TABLES
    movl $TABLES + 0x1007, TABLES + 8 * 511
    movl $TABLES + 0x2007, TABLES + 0x1000
    movl $0x87, TABLES + 0x2000
    movl $0xfee00087, TABLES + 0x2000 + 8 * (APIC >> 21)
    /* User space gets TSEG's own addresses, which must not pass for SMM. */
    movl $0x87, TABLES + 0x2000 + 8 * (TSEG >> 21)
    mov $TABLES, %eax
    mov %eax, %cr3
    mov $0x20, %eax
    mov %eax, %cr4
    set_msr 0xc0000080, 0, 0x101
    mov $0x80000001, %eax
    mov %eax, %cr0
    ljmp $0x10, $long_mode

    .code64
long_mode:
    mov $0x8000, %esp
    set_msr 0xc0000081, 0x00180010, 0
    set_msr 0xc0000082, KERNEL_HALF >> 32 & 0xffffffff, back
    movl $0x00100000 + tick - start, INTERRUPTS + 16 * TIMER
    movl $ROM + 0x8e00, INTERRUPTS + 16 * TIMER + 4
    movl $KERNEL_HALF >> 32 & 0xffffffff, INTERRUPTS + 16 * TIMER + 8
    lidt interrupts
    movl $0x1ff, APIC + 0xf0
    movl $0x20000 + TIMER, APIC + 0x320
    movl $5000000, APIC + 0x380
    movabs $KERNEL_HALF + answer, %rax
    jmp *%rax

answer:
    send outb, %al, SERIAL, '!'
wait:
    sti
    hlt
    cli
    mov $SERIAL + 5, %dx
    inb %dx, %al
    test $1, %al
    jz wait
    mov $SERIAL, %dx
    inb %dx, %al
    call mark_start
    spin 2000 /* with the five instructions that follow, 2 * 2000 + 6 */
    outb %al, $0xb2
    mov $TSEG + user, %ecx
    mov $2, %r11d
    sysretq
back:
    call mark_stop
    jmp answer

user: /* 2 * 1000 + 2 */
    spin 1000
    syscall

tick:
    movl $0, APIC + 0xb0
    iretq

mark_start:
    .byte 0x0f, 0x1f, 0x80, 'S', 'M', 'L', 1
    ret
mark_stop:
    .byte 0x0f, 0x1f, 0x80, 'S', 'M', 'L', 0
    ret

descriptors:
    .word 31
    .long descriptors
    .word 0
    .quad 0x00cf9b000000ffff, 0x00af9b000000ffff, 0x00cf93000000ffff
interrupts:
    .word 0xfff
    .quad INTERRUPTS

    .code16
    .org 0xfff0
    ljmp $ROM >> 4, $0
    .org 0x10000
