# SPDX-License-Identifier: GPL-2.0-or-later
# The library's objects, for Kbuild and for userspace/lib.mk.  They set $(top),
# and $(cpu) to a folder of arch/, which adds its back ends.

xymmer-portable		:= g512 loops_generic multimix xymmer
mystrium-portable	:= mystrium
sanse-portable		:= sanse
gimli-portable		:= gimli
chaskey-portable	:= chaskey
cryptmt3-portable	:= cryptmt3
mysterion-portable	:= mysterion ecb batch_generic

include $(top)/arch/$(cpu)/sources.mk

algorithms := $(patsubst %-portable,%,$(sort $(filter %-portable,$(.VARIABLES))))

# A vector.c is the algorithm's own loops on vector types, compiled with $(vector-flags).
vector-objects := $(vector-algorithms:%=lib/%/vector.o)

# $(call library,NAME): the objects of one folder of lib/, with its back ends
library = $($(1)-portable:%=lib/$(1)/%.o) $($(1)-assembly) $(filter lib/$(1)/%,$(vector-objects))
