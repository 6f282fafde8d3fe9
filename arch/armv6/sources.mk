# SPDX-License-Identifier: GPL-2.0-or-later
xymmer-assembly		:= lib/xymmer/loops_armv6.o arch/armv6/multimix.o arch/armv6/xymmer.o
