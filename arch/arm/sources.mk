# SPDX-License-Identifier: GPL-2.0-or-later
xymmer-assembly		:= g512-neon-core.o multimix-neon.o
gimli-assembly		:= gimli-neon.o
vector-algorithms	:= cryptmt3 mysterion
vector-flags		:= -march=armv7-a -mfpu=neon
