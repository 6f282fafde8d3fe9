# SPDX-License-Identifier: GPL-2.0-or-later
xymmer-assembly		:= arch/arm64/g512-neon-core.o arch/arm64/multimix-neon.o
mystrium-assembly	:= arch/arm64/mystrium-neon.o
gimli-assembly		:= arch/arm64/gimli-neon.o
vector-algorithms	:= cryptmt3 mysterion
