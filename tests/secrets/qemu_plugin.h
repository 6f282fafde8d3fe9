/* SPDX-License-Identifier: GPL-2.0-only */
/* What our plugins use of version 1 of QEMU's interface, whose header Debian 12 does not ship */
#ifndef TESTS_QEMU_PLUGIN_H
#define TESTS_QEMU_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

const int qemu_plugin_version = 1;

enum { NO_REGISTERS = 0, LOADS_AND_STORES = 3 };

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const void *insn);
void qemu_plugin_register_vcpu_insn_exec_cb(void *insn, void (*callback)(unsigned int, void *),
					    int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(void *insn,
				      void (*callback)(unsigned int, uint32_t, uint64_t, void *),
				      int flags, int accesses, void *data);
bool qemu_plugin_mem_is_store(uint32_t kind);
unsigned int qemu_plugin_mem_size_shift(uint32_t kind);

#endif /* TESTS_QEMU_PLUGIN_H */
