/* A QEMU plugin that counts how often each block of the guest's code runs, and says where it ran.
 *
 * QEMU can load a plugin only as it starts, so this one is always there, and the lab switches it
 * through the file that holds the counts. While it is off, it adds nothing to translated code.
 * smmlab/measure/counting/block_counts.py reads the file. */
#include "qemu_api.h"

#include <err.h>
#include <fcntl.h>
#include <search.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <threads.h>

enum {
    MAX_CPUS = 16,
    MAX_BLOCKS = 1 << 20,
    GROWTH_BYTES = 1 << 16,
    PAGE_BYTES = 4096,
};

enum mode {
    OFF,
    EVERYTHING,
    BETWEEN_MARKS
};

enum place {
    USER,
    KERNEL,
    SMM,
    END_OF_SMI
};

/* A block is straight-line code, as QEMU translates it. Those that look alike share an entry. */
struct block {
    uint64_t page;   /* in user space, a checksum of the page, by which the lab finds its file */
    uint32_t offset; /* in that page, or in SMRAM */
    uint16_t instructions;
    uint16_t place;
    _Atomic uint64_t runs;
};

struct counts_file {
    /* The lab writes these three. SMRAM's addresses are in QEMU's own memory. */
    _Atomic uint64_t smram_start, smram_end, wanted_mode;
    _Atomic uint64_t mode, block_count, is_full;
    _Atomic uint8_t is_awake[MAX_CPUS];
    struct block blocks[MAX_BLOCKS];
};

static struct counts_file *file;

/* smmlab-transitions runs these two no-ops around the calls that it measures. */
static const uint8_t start_mark[] = {0x0f, 0x1f, 0x80, 'S', 'M', 'L', 1};
static const uint8_t stop_mark[] = {0x0f, 0x1f, 0x80, 'S', 'M', 'L', 0};
static const uint8_t leave_smm[] = {0x0f, 0xaa};

int qemu_plugin_version = 1;
static int descriptor;
static size_t allocated_bytes;
static void *known_blocks;
static mtx_t known_blocks_lock;
static atomic_bool is_counting;

__attribute__((constructor)) static void choose_version(void)
{
    if (qemu_plugin_scoreboard_new)
        qemu_plugin_version = 2;
}

static void count_run(unsigned cpu, void *data)
{
    struct block *block = data;
    if (atomic_load_explicit(&is_counting, memory_order_relaxed))
        atomic_fetch_add_explicit(&block->runs, 1, memory_order_relaxed);
}

static void start_counting(unsigned cpu, void *data)
{
    is_counting = true;
}

static void stop_counting(unsigned cpu, void *data)
{
    is_counting = false;
}

/* A write to a hole would kill QEMU if the disk were full. */
static bool allocate_up_to(const void *end)
{
    if ((size_t)((const char *)end - (const char *)file) <= allocated_bytes)
        return true;
    if (posix_fallocate(descriptor, (off_t)allocated_bytes, GROWTH_BYTES) != 0)
        return false;
    allocated_bytes += GROWTH_BYTES;
    return true;
}

static int compare_blocks(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(struct block, runs));
}

static struct block *find_or_add(const struct block *wanted)
{
    struct block **found = (struct block **)tfind(wanted, &known_blocks, compare_blocks);
    if (found)
        return *found;
    struct block *added = &file->blocks[file->block_count];
    if (file->block_count == MAX_BLOCKS || !allocate_up_to(added + 1))
        return NULL;
    memcpy(added, wanted, sizeof *added);
    if (!tsearch(added, &known_blocks, compare_blocks))
        return NULL;
    file->block_count++;
    return added;
}

static uint64_t checksum(const uint64_t *page)
{
    uint64_t sum = 0;
    for (uint64_t i = 0; i < PAGE_BYTES / sizeof *page; i++)
        sum += page[i] * (2 * i + 1);
    return sum;
}

static bool has_bytes(const struct qemu_instruction *instruction, const uint8_t *bytes, size_t size)
{
    const uint8_t *code = qemu_plugin_insn_haddr(instruction);
    if (!code || qemu_plugin_insn_size(instruction) != size)
        return false;
    return (uintptr_t)code % PAGE_BYTES + size <= PAGE_BYTES && memcmp(code, bytes, size) == 0;
}

/* SMM is told by the RAM that the code lies in, which the chipset lets only a CPU in SMM fetch
 * from. A virtual address would not do, as a process can have any. */
static struct block describe(const struct qemu_block *translated)
{
    size_t length = qemu_plugin_tb_n_insns(translated);
    const uint8_t *code = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(translated, 0));
    uintptr_t address = (uintptr_t)code;
    struct block block = {.instructions = (uint16_t)length, .place = USER};

    if (address >= file->smram_start && address < file->smram_end) {
        const struct qemu_instruction *last = qemu_plugin_tb_get_insn(translated, length - 1);
        block.place = has_bytes(last, leave_smm, sizeof leave_smm) ? END_OF_SMI : SMM;
        block.offset = (uint32_t)(address - file->smram_start);
    } else if (qemu_plugin_tb_vaddr(translated) > INT64_MAX) {
        block.place = KERNEL;
    } else if (code) {
        block.offset = (uint32_t)(address % PAGE_BYTES);
        block.page = checksum((const uint64_t *)(code - block.offset));
    }
    return block;
}

static void on_translation(plugin_id id, struct qemu_block *translated)
{
    if (file->mode == BETWEEN_MARKS) {
        const struct qemu_instruction *first = qemu_plugin_tb_get_insn(translated, 0);
        bool starts = has_bytes(first, start_mark, sizeof start_mark);
        if (starts || has_bytes(first, stop_mark, sizeof stop_mark)) {
            qemu_plugin_register_vcpu_tb_exec_cb(
                translated, starts ? start_counting : stop_counting, QEMU_READS_NO_REGISTERS, NULL);
            return;
        }
    }
    const struct block wanted = describe(translated);
    (void)mtx_lock(&known_blocks_lock);
    struct block *block = find_or_add(&wanted);
    (void)mtx_unlock(&known_blocks_lock);
    if (block)
        qemu_plugin_register_vcpu_tb_exec_cb(translated, count_run, QEMU_READS_NO_REGISTERS, block);
    else
        file->is_full = true;
}

static void enter_wanted_mode(plugin_id id);

static void on_idle(plugin_id id, unsigned cpu)
{
    file->is_awake[cpu % MAX_CPUS] = false;
}

/* Only a CPU's own thread can have the translated code dropped. */
static void on_waking(plugin_id id, unsigned cpu)
{
    if (file->mode != OFF)
        file->is_awake[cpu % MAX_CPUS] = true;
    if (file->wanted_mode != file->mode)
        qemu_plugin_reset(id, enter_wanted_mode);
}

static void keep_block(void *block)
{
}

static void enter_wanted_mode(plugin_id id)
{
    uint64_t mode = file->wanted_mode;

    tdestroy(known_blocks, keep_block);
    known_blocks = NULL;
    file->block_count = 0;
    file->is_full = false;
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        file->is_awake[cpu] = false;
    is_counting = mode == EVERYTHING;
    qemu_plugin_register_vcpu_resume_cb(id, on_waking);
    if (mode != OFF) {
        qemu_plugin_register_vcpu_idle_cb(id, on_idle);
        qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    }
    file->mode = mode;
}

/* The one argument is `counts=FILE`. */
int qemu_plugin_install(plugin_id id, const void *info, int count, char **arguments)
{
    const char *path = count == 1 ? strchr(arguments[0], '=') : NULL;
    if (!path) {
        warnx("the counter needs counts=FILE");
        return 1;
    }
    descriptor = open(path + 1, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    file = mmap(NULL, sizeof *file, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (file == MAP_FAILED || !allocate_up_to(file->blocks)) {
        warn("the counter cannot make %s", path + 1);
        return 1;
    }
    (void)mtx_init(&known_blocks_lock, mtx_plain);
    enter_wanted_mode(id);
    return 0;
}
