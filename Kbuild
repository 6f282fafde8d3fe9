# SPDX-License-Identifier: GPL-2.0-only

top := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

# The target kernel's configuration chooses the folder of arch/, never the build
# host: a 32-bit Raspberry Pi system may well boot a 64-bit kernel.
cpu-y := none
cpu-$(if $(CONFIG_CPU_BIG_ENDIAN),,$(or $(CONFIG_CPU_32v6),$(CONFIG_CPU_32v7))) := armv6
cpu-$(and $(CONFIG_ARM),$(CONFIG_KERNEL_MODE_NEON)) := arm
cpu-$(and $(CONFIG_ARM64),$(CONFIG_KERNEL_MODE_NEON)) := arm64
cpu-$(CONFIG_X86_64) := x86
cpu := $(cpu-y)

include $(top)/lib/sources.mk

ccflags-y += -DMYSTRIUM_CPU=$(cpu)
ccflags-y += $(if $(wildcard $(srctree)/include/linux/unaligned.h),,-DHAVE_ASM_UNALIGNED_H)
ccflags-y += $(if $(findstring __stringify(ns),$(file <$(srctree)/include/linux/export.h)),-DHAVE_BARE_NAMESPACES)

# Not CC_FLAGS_FPU, which 6.1 lacks and which on x86 stops at SSE2.
vector-flags += $(if $(CONFIG_ARM),-mfloat-abi=softfp)
$(foreach object,$(vector-objects),\
	$(eval CFLAGS_$(object) := $(vector-flags))\
	$(eval CFLAGS_REMOVE_$(object) := -mgeneral-regs-only))

# Inside a kernel's tree, Kconfig chooses the modules.  Outside one all are
# built, but any except Mystrium can be left out: make CONFIG_CRYPTO_GIMLI=n
ifdef KBUILD_EXTMOD
override CONFIG_CRYPTO_MYSTRIUM := m
endif
# The obj- lines are the one list of modules; dkms.conf and the packaging read it.
wanted = $(or $(CONFIG_CRYPTO_$(1)),$(if $(KBUILD_EXTMOD),m))

obj-$(call wanted,MYSTRIUM) += mystrium_selftest.o
mystrium_selftest-y := kernel/drivers.o kernel/selftest.o

obj-$(call wanted,MYSTRIUM) += mystrium.o
mystrium-y := mystrium_glue.o kernel/mystrium_exports.o \
	      $(call library,mystrium) $(call library,sanse) $(call library,xymmer)

obj-$(call wanted,XYMMER) += xymmer.o
xymmer-y := xymmer_glue.o

obj-$(call wanted,SANSE) += xymmer_sanse.o
xymmer_sanse-y := sanse_glue.o

obj-$(call wanted,GIMLI) += gimli.o
gimli-y := gimli_glue.o $(call library,gimli)

obj-$(call wanted,CHASKEY) += chaskey_mac.o
chaskey_mac-y := chaskey.o $(call library,chaskey)

obj-$(call wanted,CRYPTMT3) += cryptmt3_stream.o
cryptmt3_stream-y := cryptmt3.o $(call library,cryptmt3)

obj-$(call wanted,MYSTERION) += mysterion_cipher.o
mysterion_cipher-y := mysterion.o $(call library,mysterion)

obj-$(call wanted,MYSTRIUM_TEST) += mystrium_test.o
mystrium_test-y := $(addprefix kernel/test/, main.o check.o contexts.o freed.o layout.o \
		     tally.o timing.o transform.o trial.o)
