// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plugin for qemu-user that prints a line for each instruction that ran: its
 * address, and a hash of what it did each time, in order.  That is the addresses
 * that it read or wrote, and the instruction that came next.
 *
 * Runs with the same lines had the same trace.  Unlike the traces themselves,
 * the lines are short, and they differ only where a leak is.
 */
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "qemu_plugin.h"

struct instruction {
	uint64_t address;
	uint64_t hash;		/* 0 until it has run */
};

static void *instructions;
static struct instruction *previous;

static void note(struct instruction *instruction, uint64_t event)
{
	uint64_t mixed = (instruction->hash + event) * 0x9e3779b97f4a7c15;

	instruction->hash = mixed ^ mixed >> 32;
}

static void on_execution(unsigned int cpu, void *data)
{
	struct instruction *instruction = data;

	if (previous)
		note(previous, instruction->address);
	previous = instruction;
}

static void on_access(unsigned int cpu, uint32_t kind, uint64_t address, void *instruction)
{
	note(instruction, address);
}

static int compare(const void *a, const void *b)
{
	const struct instruction *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

/* QEMU translates an instruction again for each block that it is in. */
static struct instruction *instruction_at(uint64_t address)
{
	struct instruction *new = malloc(sizeof(*new)), **found;

	if (!new)
		abort();
	*new = (struct instruction){ .address = address };
	found = tsearch(new, &instructions, compare);
	if (*found != new)
		free(new);
	return *found;
}

static void on_translation(uint64_t id, void *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		void *insn = qemu_plugin_tb_get_insn(block, i);
		struct instruction *data = instruction_at(qemu_plugin_insn_vaddr(insn));

		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_execution, NO_REGISTERS, data);
		qemu_plugin_register_vcpu_mem_cb(insn, on_access, NO_REGISTERS,
						 LOADS_AND_STORES, data);
	}
}

static void print(const void *node, VISIT visit, int depth)
{
	const struct instruction *instruction = *(void *const *)node;

	if ((visit == postorder || visit == leaf) && instruction->hash)
		printf("%" PRIx64 " %" PRIx64 "\n", instruction->address, instruction->hash);
}

static void on_end(uint64_t id, void *unused)
{
	twalk(instructions, print);
	fflush(stdout);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	qemu_plugin_register_atexit_cb(id, on_end, NULL);
	return 0;
}
