# SPDX-License-Identifier: GPL-2.0-only
# Builds $(O)/harness. Takes the variables of userspace/lib.mk, and
#
#   LINUX   a directory with files from Linux's source
#   PEER    those of them to link

bench := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
include $(bench)/../../userspace/lib.mk

sources := $(wildcard $(bench)/harness/*.c $(bench)/subjects/*.c $(bench)/peer/*.c)
objects := $(patsubst $(top)/%.c,$(O)/%.o,$(sources)) $(PEER:%=$(O)/linux/%.o)

# The headers that Linux's files include are empty ones, and shim.h makes up for them.
hollow-headers := $(addprefix $(O)/hollow/, \
	$(addprefix asm/,assembler.h cache.h frame.h unwind.h) \
	$(addprefix linux/,cfi_types.h crypto.h kernel.h linkage.h module.h types.h unaligned.h))
shim := -include $(bench)/peer/shim.h -I$(LINUX)/include -I$(O)/hollow

# Every call of these goes to the kernel's own, if PEER has it.
wrapped := $(filter memcpy memset,$(basename $(notdir $(PEER))))
rename := $(foreach name,$(wrapped),-D$(name)=__wrap_$(name) -D__$(name)=kernel_$(name))

$(O)/harness: $(objects) $(O)/internal.a
	$(CC) -static $(wrapped:%=-Wl,--wrap=%) $^ -o $@

$(objects): | $(hollow-headers)
$(hollow-headers):
	mkdir -p $(@D) && touch $@

$(O)/scripts/bench/peer/%.o: CPPFLAGS += $(shim)

$(O)/linux/%.c.o: $(LINUX)/%.c
	$(compile) $(shim) -c $< -o $@

# Of this file, all but the crypto API's part at its end, and with its two functions global
$(O)/linux/crypto/aes_generic.c.o: $(LINUX)/crypto/aes_generic.c
	mkdir -p $(@D) && sed '/^#include/d; /^static struct crypto_alg/,$$d; s/^static void/void/' \
		$< >$(@:.o=)
	$(compile) $(shim) -include crypto/aes.h -c $(@:.o=) -o $@

# Of this file, only NH itself
$(O)/linux/crypto/nhpoly1305.c.o: $(LINUX)/crypto/nhpoly1305.c
	mkdir -p $(@D) && sed -n '/^static void nh_generic/,/^}/{ s/^static //; /BUILD_BUG_ON/d; p }' \
		$< >$(@:.o=)
	$(compile) $(shim) -c $(@:.o=) -o $@

$(O)/linux/%.S.o: $(LINUX)/%.S
	$(compile) $(shim) $(rename) -Wa,--noexecstack -c $< -o $@

-include $(objects:.o=.d)
