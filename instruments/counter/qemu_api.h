/* What the counter uses of QEMU's plugin interface, for which Debian 12 ships no header. These
 * are the same in versions 1 to 4 of it, which is QEMU 7.2 to 10.0. */
#ifndef QEMU_API_H
#define QEMU_API_H

#include <stddef.h>
#include <stdint.h>

enum {
    QEMU_READS_NO_REGISTERS = 0
};

struct qemu_block;
struct qemu_instruction;
typedef uint64_t plugin_id;

int qemu_plugin_install(plugin_id id, const void *info, int count, char **arguments);
/* Drops every callback and all translated code, with the CPUs stopped, and then calls `then`. */
void qemu_plugin_reset(plugin_id id, void (*then)(plugin_id));

void qemu_plugin_register_vcpu_idle_cb(plugin_id id, void (*call)(plugin_id, unsigned));
void qemu_plugin_register_vcpu_resume_cb(plugin_id id, void (*call)(plugin_id, unsigned));
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id id,
                                           void (*call)(plugin_id, struct qemu_block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_block *block, void (*call)(unsigned, void *),
                                          int flags, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_block *block);
struct qemu_instruction *qemu_plugin_tb_get_insn(const struct qemu_block *block, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_instruction *instruction);
/* In QEMU's own memory. Null for code that is not in RAM. */
void *qemu_plugin_insn_haddr(const struct qemu_instruction *instruction);

/* It came with version 2, which is the oldest that a QEMU which has it will load. */
__attribute__((weak)) void *qemu_plugin_scoreboard_new(size_t size);

#endif
