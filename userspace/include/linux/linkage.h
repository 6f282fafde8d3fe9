/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's assembly annotations, for building the .S files in user space.
 *
 * checkpatch-ignore: MULTISTATEMENT_MACRO_USE_DO_WHILE,SPACING
 */
#ifndef USERSPACE_LINKAGE_H
#define USERSPACE_LINKAGE_H

#define SYM_FUNC_START(name)	.globl name; .p2align 4; name:
#define SYM_FUNC_END(name)	.type name, %function; .size name, . - name
#define RET			ret

#ifdef __arm__
	.syntax	unified
#endif

#endif /* USERSPACE_LINKAGE_H */
