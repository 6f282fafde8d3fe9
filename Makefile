# SPDX-License-Identifier: GPL-2.0-only
# The commands for people. What kbuild reads is in Kbuild.

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
PREFIX ?= /usr/local
PYTEST = build/venv/bin/pytest $(PYTEST_ARGS)
BENCH = PYTHONPATH=scripts /usr/bin/python3 -m bench

.PHONY: modules tools install clean demo shell setup lint test test-deep bench-a7 bench help

modules: ## build for the running kernel, or for KVER=RELEASE or KDIR=HEADERS
	@test -e "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "On Debian and Ubuntu: sudo apt install linux-headers-$(KVER)"; \
		echo "On Fedora: sudo dnf install kernel-devel-$(KVER)"; \
		exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

tools: ## build build/mystrium-rescue
	$(MAKE) -f tools/rescue/rescue.mk O=build/tools
	cp build/tools/mystrium-rescue build/

install: ## install the modules that were built, and mystrium-bench
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" INSTALL_MOD_PATH="$(DESTDIR)" modules_install
	install -D -t "$(DESTDIR)$(PREFIX)/sbin" tools/mystrium-bench
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man8" tools/mystrium-bench.8
	test -n "$(DESTDIR)" || depmod $(KVER)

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

test-deep: setup ## run the slow tests that `make test` leaves out
	$(PYTEST) -m deep

bench-a7: setup ## estimate Cortex-A7 cycles per byte; BENCH_ARGS='mystrium-neon 4096' picks rows
	@$(BENCH) a7 $(BENCH_ARGS)

bench: setup ## run every benchmark and rewrite the docs' figures; METHODS=native runs one
	@$(BENCH) update $(METHODS)

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
