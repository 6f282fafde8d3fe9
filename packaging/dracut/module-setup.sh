#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# dracut's crypt module takes the kernel's own ciphers, or only those of volumes that are open.
# shellcheck disable=SC2154 # dracut sets $kernel

check() {
	return 0
}

installkernel() {
	modinfo -k "$kernel" mystrium >/dev/null 2>&1 ||
		dwarn "Mystrium is not built for Linux $kernel. Run sudo mystrium check before you reboot."
	hostonly='' instmods @MODULES@ dm-integrity
}
