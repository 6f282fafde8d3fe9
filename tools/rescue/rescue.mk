# SPDX-License-Identifier: GPL-2.0-only
# Builds $(O)/mystrium-rescue. It takes the variables of userspace/lib.mk.

rescue := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
.DEFAULT_GOAL = $(O)/mystrium-rescue
include $(rescue)/../../userspace/lib.mk

PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config
# crypt_dump_json() came with cryptsetup 2.4, providers with OpenSSL 3.0, and
# json_pointer_get() with json-c 0.13.
packages := libcryptsetup libcrypto json-c
oldest-libcryptsetup := 2.4.0
oldest-libcrypto := 3.0.0
oldest-json-c := 0.13

ifeq ($(shell $(PKG_CONFIG) --version 2>/dev/null),)
lacking := $(PKG_CONFIG) (not found)
else
lacking := $(strip $(foreach package,$(packages), \
	$(shell $(PKG_CONFIG) --atleast-version=$(oldest-$(package)) $(package) || \
		echo "$(package) $(oldest-$(package)) or later" \
		     "(found $$($(PKG_CONFIG) --modversion $(package) 2>/dev/null || echo none))")))
endif
ifneq ($(lacking),)
$(error mystrium-rescue needs $(lacking). \
	On Debian and Ubuntu: sudo apt install pkgconf libcryptsetup-dev libssl-dev libjson-c-dev. \
	On Fedora: sudo dnf install cryptsetup-devel openssl-devel json-c-devel)
endif

rescue-objects := $(patsubst $(top)/%.c,$(O)/%.o,$(wildcard $(rescue)/*.c $(top)/tools/volume/*.c))
$(rescue-objects): override CPPFLAGS += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	$(shell $(PKG_CONFIG) --cflags $(packages))

$(O)/mystrium-rescue: $(rescue-objects) $(O)/libmystrium.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(shell $(PKG_CONFIG) --libs $(packages)) -o $@

-include $(rescue-objects:.o=.d)
