# SPDX-License-Identifier: GPL-2.0-only

# Inside a kernel's tree, Kconfig sets these.  Outside one, any but the first
# can be left out, as in: make CONFIG_CRYPTO_GIMLI=n
ifdef KBUILD_EXTMOD
override CONFIG_CRYPTO_MYSTRIUM := m
CONFIG_CRYPTO_XYMMER ?= m
CONFIG_CRYPTO_GIMLI ?= m
CONFIG_CRYPTO_CHASKEY ?= m
CONFIG_CRYPTO_CRYPTMT3 ?= m
CONFIG_CRYPTO_MYSTERION ?= m
CONFIG_CRYPTO_MYSTRIUM_TEST ?= m
endif

# The target kernel's configuration chooses the assembly, never the build host:
# a 32-bit Raspberry Pi system may well boot a 64-bit kernel.
simd := none
ifeq ($(CONFIG_ARM)$(CONFIG_KERNEL_MODE_NEON),yy)
simd := arm
else ifeq ($(CONFIG_ARM64)$(CONFIG_KERNEL_MODE_NEON),yy)
simd := arm64
else ifeq ($(CONFIG_X86)$(CONFIG_64BIT),yy)
simd := x86
endif

ccflags-y += -DHAVE_SIMD=$(if $(filter none,$(simd)),0,1)
ccflags-y += $(if $(wildcard $(srctree)/include/linux/unaligned.h),,-DHAVE_ASM_UNALIGNED_H)

# For vector C.  Not CC_FLAGS_FPU, which 6.1 lacks and which on x86 stops at SSE2.
vector-flags-arm := -march=armv7-a -mfloat-abi=softfp -mfpu=neon
vector-flags-x86 := -mavx2

obj-$(CONFIG_CRYPTO_MYSTRIUM) += mystrium_selftest.o
mystrium_selftest-y := kernel/selftest.o

obj-$(CONFIG_CRYPTO_MYSTRIUM) += mystrium.o
mystrium-arm := g512-neon-core.o multimix-neon.o
mystrium-arm64 := arch/arm64/g512-neon-core.o arch/arm64/multimix-neon.o
mystrium-x86 := arch/x86/g512-avx2-core.o arch/x86/multimix-avx2.o
mystrium-y := mystrium_glue.o kernel/mystrium_exports.o lib/bulk.o lib/g512.o \
	      lib/multimix.o lib/mystrium.o lib/xymmer.o $(mystrium-$(simd))

obj-$(CONFIG_CRYPTO_XYMMER) += xymmer.o
xymmer-y := xymmer_glue.o

obj-$(CONFIG_CRYPTO_GIMLI) += gimli.o
gimli-arm := gimli-neon.o
gimli-arm64 := arch/arm64/gimli-neon.o
gimli-x86 := arch/x86/gimli-avx2.o
gimli-y := gimli_glue.o lib/gimli.o $(gimli-$(simd))

obj-$(CONFIG_CRYPTO_CHASKEY) += chaskey_mac.o
chaskey_mac-y := chaskey.o lib/chaskey.o

obj-$(CONFIG_CRYPTO_CRYPTMT3) += cryptmt3_stream.o
cryptmt3_stream-y := cryptmt3.o lib/cryptmt3.o \
		     $(if $(filter none,$(simd)),,arch/cryptmt3-vector.o)
CFLAGS_arch/cryptmt3-vector.o := $(vector-flags-$(simd))
CFLAGS_REMOVE_arch/cryptmt3-vector.o := -mgeneral-regs-only

obj-$(CONFIG_CRYPTO_MYSTERION) += mysterion_cipher.o
mysterion_cipher-y := mysterion.o lib/mysterion.o lib/mysterion_ecb.o \
		      lib/mysterion_generic.o \
		      $(if $(filter arm arm64,$(simd)),arch/mysterion-vector.o)
CFLAGS_arch/mysterion-vector.o := $(vector-flags-$(simd))
CFLAGS_REMOVE_arch/mysterion-vector.o := -mgeneral-regs-only

obj-$(CONFIG_CRYPTO_MYSTRIUM_TEST) += mystrium_test.o
mystrium_test-y := kernel/test/main.o kernel/test/check.o kernel/test/contexts.o \
		   kernel/test/freed.o kernel/test/layout.o kernel/test/tally.o \
		   kernel/test/timing.o kernel/test/transform.o kernel/test/trial.o
