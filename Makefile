# SPDX-License-Identifier: GPL-2.0-only
# The commands for people. What kbuild reads is in Kbuild.

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INSTALLER = DESTDIR="$(DESTDIR)" PREFIX="$(PREFIX)" LIBDIR="$(LIBDIR)" packaging/installer
# Those of Kbuild, from the command line or the environment.
OUR_OPTIONS = $(shell sed -n 's/^obj-$$(call wanted,\(.*\)) .*/CONFIG_CRYPTO_\1/p' Kbuild)
SWITCHES = $(foreach name,$(sort $(filter $(OUR_OPTIONS),$(.VARIABLES))),'$(name)=$($(name))')
# Left alone, kbuild asks uname, which says aarch64 on many a 32-bit Raspberry Pi system.
KARCH = $(shell sed -n 's/^CONFIG_\(ARM\|ARM64\|X86\)=y/ARCH=\L\1/p' "$(KDIR)/.config" 2>/dev/null)
PYTEST = build/venv/bin/pytest $(PYTEST_ARGS)
PYTHON = PYTHONPATH=scripts /usr/bin/python3
BENCH = $(PYTHON) -m bench

.PHONY: modules library tools kit deb install install-library uninstall clean demo shell setup lint \
	test test-deep bench-a7 bench-a64 bench analysis help

modules: ## build for the running kernel, or for KVER=RELEASE or KDIR=HEADERS
	@test -e "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "On Debian and Ubuntu: sudo apt install linux-headers-$(KVER)"; \
		echo "On Fedora: sudo dnf install kernel-devel-$(KVER)"; \
		exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" $(KARCH) modules

library: ## build libmystrium, in build/user/; takes CROSS_COMPILE
	$(MAKE) -f userspace/lib.mk O=build/user

tools: library ## build mystrium-rescue, -open and -mount, in build/
	$(MAKE) -f tools/disk/tools.mk O=build/user
	cp build/user/mystrium-* build/
	@$(INSTALLER) pack_source build/source.tar.xz

kit: ## build those as self-contained programs, in build/kit/; CPUS='x86-64 arm64 armv6' picks some
	@packaging/kit/build $(CPUS)

deb: | $(filter kit,$(MAKECMDGOALS)) ## build the Debian packages, in build/; `make kit deb` adds the kit's
	$(if $(SWITCHES),$(warning The packages take these switches from /etc/mystrium.conf, where they are installed))
	@packaging/build-debs

install: tools ## install the tools, the library, and the modules through DKMS; takes PREFIX, LIBDIR, DESTDIR and CONFIG_CRYPTO_*=n
	@$(INSTALLER) install $(SWITCHES)

install-library: library ## install only libmystrium
	@$(INSTALLER) install_library

uninstall: ## undo make install, unless a disk needs it; MYSTRIUM_FORCE=1 goes on
	@$(INSTALLER) uninstall

clean: ## remove all that was built; downloads stay in the cache
	rm -rf build Module.symvers modules.order .tmp_*
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' \) -exec rm {} +

demo: ## encrypt a disk on an emulated Cortex-A7
	@scripts/demo

shell: ## get a prompt in the demo's guest
	@scripts/demo --shell

setup: ## install what the linters and the tests need
	@scripts/setup

lint: setup ## run checkpatch, sparse, W=1, shellcheck, ruff and mypy
	@scripts/lint

test: lint ## run the linters and the tests; PYTEST_ARGS='-k WORD' picks some
	$(PYTEST)

test-deep: setup ## run the slow tests that `make test` leaves out; PART=NAME runs one part
	@failed=; for part in $(or $(PART),$$(/usr/bin/python3 tests/parts.py)); do \
		echo "part $$part"; $(PYTEST) -m deep --part $$part || failed="$$failed $$part"; \
	done; test -z "$$failed" || { echo "failed parts:$$failed"; exit 1; }

bench-a7: setup ## estimate Cortex-A7 cycles per byte; BENCH_ARGS='mystrium-neon 4096' picks rows
	@$(BENCH) a7 $(BENCH_ARGS)

bench-a64: setup ## the same for the Cortex-A53 and A72
	@$(BENCH) a64 $(BENCH_ARGS)

bench-arm1176: setup ## the same for the ARM1176
	@$(BENCH) arm1176 $(BENCH_ARGS)

bench: setup ## run every benchmark and rewrite the docs' figures; METHODS=native runs one
	@$(BENCH) update $(METHODS)

analysis: ## measure G512's avalanche and bias, and rewrite the security page's figures
	@scripts/common/prepare packages python3 gcc libc6-dev
	@$(PYTHON) -m analysis

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
