# SPDX-License-Identifier: GPL-2.0-only
# Builds lib/ and the target's assembly for user space, as $(O)/libmystrium.a:
#
#   make -f userspace/lib.mk O=DIR [CROSS_COMPILE=PREFIX] [CFLAGS=FLAGS] [SIMD=0]
#
# Programs that use the library include its headers with -DHAVE_SIMD=$(SIMD).

top := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
O ?= $(top)/build/lib
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
AR := $(CROSS_COMPILE)ar
CFLAGS ?= -O2 -g

cpu := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
assembly-arm := $(wildcard $(top)/*-neon*.S)
assembly-aarch64 := $(wildcard $(top)/arch/arm64/*.S)
assembly-x86_64 := $(wildcard $(top)/arch/x86/*.S)
SIMD ?= $(if $(assembly-$(cpu)),1,0)

lib-sources := $(wildcard $(top)/lib/*.c) $(top)/userspace/simd.c
ifeq ($(SIMD),1)
lib-sources += $(assembly-$(cpu)) $(wildcard $(top)/arch/*-vector.c)
# As in the kernel, vector registers belong to the assembly: see simd.c.
$(O)/lib/%.o: lib-cflags := -mgeneral-regs-only
# Vector C keeps to the calling convention by itself.
vector-flags-arm := -mfpu=neon
vector-flags-x86_64 := -mavx2
$(O)/arch/%-vector.o: override CFLAGS := $(filter-out -mgeneral-regs-only,$(CFLAGS))
$(O)/arch/%-vector.o: lib-cflags := $(vector-flags-$(cpu))
endif
lib-objects := $(patsubst $(top)/%,$(O)/%.o,$(basename $(lib-sources)))

compile = mkdir -p $(@D) && $(CC) $(CPPFLAGS) $(CFLAGS) $(lib-cflags) -MMD -MP -DHAVE_SIMD=$(SIMD)

$(O)/libmystrium.a: $(lib-objects)
	rm -f $@ && $(AR) rcs $@ $^

$(O)/%.o: $(top)/%.c
	$(compile) -std=gnu11 -Wall -Wextra -c $< -o $@

$(O)/%.o: $(top)/%.S
	$(compile) -I$(top)/userspace/include -Wa,--noexecstack \
		$(if $(filter -mthumb,$(CFLAGS)),-Xassembler -mthumb) -c $< -o $@

-include $(lib-objects:.o=.d)
