# SPDX-License-Identifier: GPL-2.0-only

obj-m += mystrium.o mystrium_selftest.o

mystrium-y := mystrium_glue.o lib/bulk.o lib/g512.o lib/multimix.o \
	      lib/mystrium.o lib/xymmer.o
mystrium_selftest-y := kernel/selftest.o

# The target kernel's configuration chooses the assembly, never the build host:
# a 32-bit Raspberry Pi system may well boot a 64-bit kernel.
simd :=
ifeq ($(CONFIG_ARM)$(CONFIG_KERNEL_MODE_NEON),yy)
simd := arm
else ifeq ($(CONFIG_ARM64)$(CONFIG_KERNEL_MODE_NEON),yy)
simd := arm64
else ifeq ($(CONFIG_X86)$(CONFIG_64BIT),yy)
simd := x86
endif

mystrium-arm := g512-neon-core.o multimix-neon.o
mystrium-arm64 := arch/arm64/g512-neon-core.o arch/arm64/multimix-neon.o
mystrium-x86 := arch/x86/g512-avx2-core.o arch/x86/multimix-avx2.o
mystrium-y += $(if $(simd),$(mystrium-$(simd)))

ccflags-y += -DHAVE_SIMD=$(if $(simd),1,0)
ccflags-y += $(if $(wildcard $(srctree)/include/linux/unaligned.h),,-DHAVE_ASM_UNALIGNED_H)
