// A plugin for QEMU 7 and 8. From the call of main.startCounting, it counts the instructions
// that each block runs, and at the exit it prints "COUNT FUNCTION" for each.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Debian does not package qemu-plugin.h.
int qemu_plugin_version = 1;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t id, void *tb));
void qemu_plugin_register_vcpu_tb_exec_cb(void *tb, void (*)(unsigned thread, void *data), int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t id, void *data), void *data);
size_t qemu_plugin_tb_n_insns(const void *tb);
void *qemu_plugin_tb_get_insn(const void *tb, size_t index);
const char *qemu_plugin_insn_symbol(const void *instruction);

static struct block {
	const char *function;
	size_t size, count;
	int is_monitor;
	struct block *next;
} *blocks;

static int counting;
// Go's monitor thread works by the clock, so it is left out.
static unsigned monitor = -1;

static void run(unsigned thread, void *data) {
	struct block *b = data;
	if (b->is_monitor) monitor = thread;
	if (counting && thread != monitor) b->count += b->size;
}

static void translate(uint64_t id, void *tb) {
	const char *symbol = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(tb, 0)), *function = symbol ? symbol : "unknown";
	struct block *b = malloc(sizeof *b);
	*b = (struct block){function, qemu_plugin_tb_n_insns(tb), 0, !strcmp(function, "runtime.sysmon"), blocks};
	blocks = b;
	counting |= !strcmp(function, "main.startCounting");
	qemu_plugin_register_vcpu_tb_exec_cb(tb, run, 0, b);
}

static void report(uint64_t id, void *data) {
	for (struct block *b = blocks; b; b = b->next)
		if (b->count) printf("%zu %s\n", b->count, b->function);
	fflush(stdout);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	qemu_plugin_register_atexit_cb(id, report, NULL);
	return 0;
}
