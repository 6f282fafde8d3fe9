// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plugin for qemu-user that is the worst writer that a page can have: it adds 1
 * to a byte of the source as soon as any instruction has read it.
 */
#include "changing.h"
#include "qemu_plugin.h"

static struct shared *shared;

static void on_access(unsigned int cpu, uint32_t kind, uint64_t address, void *unused)
{
	uint64_t offset = address - SHARED_ADDRESS;

	if (offset >= sizeof(shared->source) || !shared->changing || qemu_plugin_mem_is_store(kind))
		return;
	for (int i = 0; i < 1 << qemu_plugin_mem_size_shift(kind); i++)
		shared->source[offset + i]++;
}

static void on_translation(uint64_t id, void *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
		qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(block, i), on_access,
						 NO_REGISTERS, LOADS_AND_STORES, NULL);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	shared = map_shared(0);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
