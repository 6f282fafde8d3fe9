# SPDX-License-Identifier: GPL-2.0-or-later
xymmer-assembly		:= $(addprefix arch/armv6/,loops.o multimix.o xymmer.o)
