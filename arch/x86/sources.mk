# SPDX-License-Identifier: GPL-2.0-or-later
xymmer-assembly		:= arch/x86/g512-core.o arch/x86/multimix.o
mystrium-assembly	:= arch/x86/mystrium.o
gimli-assembly		:= arch/x86/gimli-avx2.o
vector-algorithms	:= cryptmt3
vector-flags		:= -mavx2
