/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's assembly annotations, for building the .S files in user space.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MULTISTATEMENT_MACRO_USE_DO_WHILE,SPACING
 */
#ifndef PORT_USER_LINUX_LINKAGE_H
#define PORT_USER_LINUX_LINKAGE_H

/*
 * One object without these notes turns CET or BTI off for the whole program.
 * Like the compiler's objects, ours claim what the build's flags ask for.
 */
#if defined(__x86_64__)

#include <cet.h>
#define LANDING_PAD	_CET_ENDBR

#elif defined(__aarch64__)

#define LANDING_PAD	hint 34		/* bti c, in a form that any assembler knows */

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define FEATURE_BTI	1
#else
#define FEATURE_BTI	0
#endif

/* No function of ours stores its return address, or returns anywhere else. */
#ifdef __ARM_FEATURE_PAC_DEFAULT
#define FEATURE_PAC	2
#else
#define FEATURE_PAC	0
#endif

#ifdef __ARM_FEATURE_GCS_DEFAULT
#define FEATURE_GCS	4
#else
#define FEATURE_GCS	0
#endif

#if FEATURE_BTI || FEATURE_PAC || FEATURE_GCS
	.pushsection	.note.gnu.property, "a"
	.p2align	3
	.long		4, 16, 5	/* the two sizes, NT_GNU_PROPERTY_TYPE_0 */
	.asciz		"GNU"
	.long		0xc0000000, 4	/* GNU_PROPERTY_AARCH64_FEATURE_1_AND, its size */
	.long		FEATURE_BTI | FEATURE_PAC | FEATURE_GCS, 0
	.popsection
#endif

#else

#define LANDING_PAD

#endif

#define SYM_FUNC_START(name)	.globl name; .p2align 4; name: LANDING_PAD
#define SYM_FUNC_END(name)	.type name, %function; .size name, . - name
#define SYM_CODE_START_LOCAL(name)	.p2align 4; name:
#define SYM_CODE_END(name)	.size name, . - name
#define RET			ret

#ifdef __arm__
	.syntax	unified
#endif

#endif /* PORT_USER_LINUX_LINKAGE_H */
