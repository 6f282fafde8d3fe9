# SPDX-License-Identifier: GPL-2.0-only
xymmer-assembly		:= arch/x86/g512-avx2-core.o arch/x86/multimix-avx2.o
gimli-assembly		:= arch/x86/gimli-avx2.o
vector-algorithms	:= cryptmt3
vector-flags		:= -mavx2
