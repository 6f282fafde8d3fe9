# SPDX-License-Identifier: GPL-2.0-or-later
# Builds lib/ and the target's assembly for user space:
#
#   make -f userspace/lib.mk O=DIR [CROSS_COMPILE=PREFIX] [CFLAGS=FLAGS] [SIMD=0]
#
# That gives libmystrium.a and libmystrium.so.1, which have only what include/mystrium.h
# declares. The tests and benchmarks ask for $(O)/internal.a, which has all of lib/.

top := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
O ?= $(top)/build/lib
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
AR := $(CROSS_COMPILE)ar
OBJCOPY ?= $(CROSS_COMPILE)objcopy
CFLAGS ?= -O2 -g

triplet := $(shell $(CC) -dumpmachine)
# Some compilers say armv7l. The assembly is not for x32's short pointers.
machine := $(patsubst armv%,arm,$(firstword $(subst -, ,$(filter-out %x32,$(triplet)))))
cpu-arm := arm
cpu-aarch64 := arm64
cpu-x86_64 := x86
cpu := $(or $(if $(filter 0,$(SIMD)),,$(cpu-$(machine))),none)
include $(top)/lib/sources.mk

soname := libmystrium.so.1
exports := $(top)/userspace/libmystrium.map

port-objects := $(if $(filter none,$(cpu)),,port/user/simd.o)
objects-of = $(addprefix $(O)/,$(foreach name,$(1),$(call library,$(name))) $(port-objects))
internal-objects := $(call objects-of,$(algorithms))
public-objects := $(internal-objects) $(algorithms:%=$(O)/userspace/%.o)

ifneq ($(cpu),none)
# As in the kernel, vector registers belong to the back ends: see port/user/simd.c.
$(O)/lib/%.o: lib-cflags := -mgeneral-regs-only
vector-flags += $(if $(filter arm%eabi,$(triplet)),-mfloat-abi=softfp)
# Vector C keeps to the calling convention by itself.
$(addprefix $(O)/,$(vector-objects)): override CFLAGS := $(filter-out -mgeneral-regs-only,$(CFLAGS))
$(addprefix $(O)/,$(vector-objects)): lib-cflags := $(vector-flags)
endif

# Link-time optimization would mix those flags, and hide the symbols from objcopy.
compile = mkdir -p $(@D) && $(CC) $(CPPFLAGS) -fPIC -fno-semantic-interposition $(CFLAGS) -fno-lto \
	$(lib-cflags) -MMD -MP -DMYSTRIUM_CPU=$(cpu)

# Binding a symbol at its first call would save the registers, with secrets, on the stack.
link = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,now

.PHONY: library
library: $(O)/libmystrium.a $(O)/$(soname)

$(O)/$(soname): $(public-objects) $(exports)
	$(link) -shared -Wl,-soname,$(soname),--version-script,$(exports) $(public-objects) -o $@

# One object, in which all but the exports are local and so can clash with nothing.
$(O)/libmystrium.a: $(public-objects) $(exports)
	$(CC) -r -nostdlib $(public-objects) -o $(@:.a=.o)
	$(OBJCOPY) $$(sed -n 's/^\t\(mystrium_.*\);/-G \1/p' $(exports)) $(@:.a=.o)
	rm -f $@ && $(AR) rcs $@ $(@:.a=.o)

$(O)/internal.a: $(internal-objects)
	rm -f $@ && $(AR) rcs $@ $^

$(O)/%.o: $(top)/%.c
	$(compile) -std=gnu11 -Wall -Wextra -c $< -o $@

$(O)/%.o: $(top)/%.S
	$(compile) -I$(top)/port/user -Wa,--noexecstack \
		$(if $(filter -mthumb,$(CFLAGS)),-Xassembler -mthumb) -c $< -o $@

-include $(public-objects:.o=.d)
