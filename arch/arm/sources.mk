# SPDX-License-Identifier: GPL-2.0-or-later
xymmer-assembly		:= g512-neon-core.o multimix-neon.o \
			   lib/xymmer/loops_armv6.o arch/arm/multimix-armv6.o arch/armv6/xymmer.o
mystrium-assembly	:= arch/arm/mystrium-neon.o
gimli-assembly		:= gimli-neon.o
vector-algorithms	:= cryptmt3 mysterion
vector-flags		:= -march=armv7-a -mfpu=neon
