# SPDX-License-Identifier: GPL-2.0-or-later
# Builds $(O)/mystrium-{rescue,open,mount}. It takes the variables of userspace/lib.mk.

.DEFAULT_GOAL = tools
include $(dir $(lastword $(MAKEFILE_LIST)))../../userspace/lib.mk

PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config
packages := libcryptsetup libcrypto json-c
# crypt_dump_json() came with cryptsetup 2.4, providers with OpenSSL 3.0, and
# size_t for the lengths of arrays with json-c 0.13.
required := libcryptsetup >= 2.4, libcrypto >= 3.0, json-c >= 0.13
ifneq ($(shell $(PKG_CONFIG) --print-errors --short-errors '$(required)' && echo found),found)
$(error mystrium-rescue needs $(PKG_CONFIG), $(required). \
	On Debian and Ubuntu: sudo apt install pkgconf libcryptsetup-dev libssl-dev libjson-c-dev. \
	On Fedora: sudo dnf install cryptsetup-devel openssl-devel json-c-devel)
endif

.PHONY: tools
tools: $(O)/mystrium-rescue $(O)/mystrium-open
# No disk depends on it, so the lack of FUSE must not stop an installation.
ifeq ($(shell $(PKG_CONFIG) --exists fuse3 && echo found),found)
tools: $(O)/mystrium-mount
else
$(warning mystrium-mount is left out: it needs libfuse3-dev, or on Fedora fuse3-devel)
endif

objects-in = $(patsubst $(top)/%.c,$(O)/%.o,$(wildcard $(1:%=$(top)/tools/disk/%/*.c)))
tool-objects := $(call objects-in,cli mount open rescue serve volume)
$(tool-objects): override CPPFLAGS += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	$(shell $(PKG_CONFIG) --cflags $(packages))

version := $(shell sed -n 's/^PACKAGE_VERSION=//p' $(top)/dkms.conf)
$(O)/tools/disk/cli/options.o: $(top)/dkms.conf
$(O)/tools/disk/cli/options.o: override CPPFLAGS += -DMYSTRIUM_VERSION='"$(version)"'

$(O)/mystrium-mount: packages += fuse3
$(O)/mystrium-mount: $(call objects-in,mount serve)
$(O)/mystrium-open: $(call objects-in,open serve)
$(O)/mystrium-rescue: $(call objects-in,rescue)
$(addprefix $(O)/mystrium-,mount open rescue): $(call objects-in,cli volume) $(O)/libmystrium.a
	$(link) -pthread $(filter %.o,$^) $(O)/libmystrium.a \
		$(shell $(PKG_CONFIG) --libs $(packages)) $(LDLIBS) -o $@

-include $(tool-objects:.o=.d)
