# SPDX-License-Identifier: GPL-2.0-only
# Builds $(O)/mystrium-rescue. It takes the variables of userspace/lib.mk.

rescue := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
.DEFAULT_GOAL = $(O)/mystrium-rescue
include $(rescue)/../../userspace/lib.mk

PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config
packages := libcryptsetup libcrypto json-c
ifneq ($(shell $(PKG_CONFIG) --exists $(packages) && echo found),found)
$(error Libraries are missing. On Debian and Ubuntu: sudo apt install pkgconf libcryptsetup-dev \
	libssl-dev libjson-c-dev. On Fedora: sudo dnf install cryptsetup-devel openssl-devel json-c-devel)
endif

rescue-objects := $(patsubst $(top)/%.c,$(O)/%.o,$(wildcard $(rescue)/*.c))
$(rescue-objects): override CPPFLAGS += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	$(shell $(PKG_CONFIG) --cflags $(packages))

$(O)/mystrium-rescue: $(rescue-objects) $(O)/libmystrium.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(shell $(PKG_CONFIG) --libs $(packages)) -o $@

-include $(rescue-objects:.o=.d)
