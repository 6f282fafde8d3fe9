# SPDX-License-Identifier: GPL-2.0-only
# Builds lib/ and the target's assembly for user space, as $(O)/libmystrium.a:
#
#   make -f userspace/lib.mk O=DIR [CROSS_COMPILE=PREFIX] [CFLAGS=FLAGS] [SIMD=0]
#
# Programs that use the library include its headers with -DMYSTRIUM_CPU=$(cpu).

top := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
O ?= $(top)/build/lib
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
AR := $(CROSS_COMPILE)ar
CFLAGS ?= -O2 -g

machine := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
cpu-arm := arm
cpu-aarch64 := arm64
cpu-x86_64 := x86
cpu := $(or $(if $(filter 0,$(SIMD)),,$(cpu-$(machine))),none)
include $(top)/lib/sources.mk

lib-objects := $(addprefix $(O)/,$(foreach name,$(algorithms),$(call library,$(name))))
ifneq ($(cpu),none)
lib-objects += $(O)/port/user/simd.o
# As in the kernel, vector registers belong to the back ends: see port/user/simd.c.
$(O)/lib/%.o: lib-cflags := -mgeneral-regs-only
# Vector C keeps to the calling convention by itself.
$(addprefix $(O)/,$(vector-objects)): override CFLAGS := $(filter-out -mgeneral-regs-only,$(CFLAGS))
$(addprefix $(O)/,$(vector-objects)): lib-cflags := $(vector-flags)
endif

compile = mkdir -p $(@D) && $(CC) $(CPPFLAGS) $(CFLAGS) $(lib-cflags) -MMD -MP -DMYSTRIUM_CPU=$(cpu)

$(O)/libmystrium.a: $(lib-objects)
	rm -f $@ && $(AR) rcs $@ $^

$(O)/%.o: $(top)/%.c
	$(compile) -std=gnu11 -Wall -Wextra -c $< -o $@

$(O)/%.o: $(top)/%.S
	$(compile) -I$(top)/port/user -Wa,--noexecstack \
		$(if $(filter -mthumb,$(CFLAGS)),-Xassembler -mthumb) -c $< -o $@

-include $(lib-objects:.o=.d)
