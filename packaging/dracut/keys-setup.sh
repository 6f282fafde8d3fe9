#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What it takes to open a root by its line of crypttab, which only a host-only image would have.
# shellcheck disable=SC2154 # dracut sets $initdir and $dracutsysrootdir

early_lines() {
	grep -sE '^[[:space:]]*[^#[:space:]].*[[:space:],]x-initrd\.attach' "$dracutsysrootdir/etc/crypttab"
}

# clevis's module asks for it only with hostonly_cmdline, and only for a volume that exists.
needs_network() {
	# shellcheck disable=SC2046 # one word for each name
	@PREFIX@/bin/mystrium hook needs-network $(cut -d' ' -f1 "$initdir/etc/crypttab" 2>/dev/null)
}

check() {
	return 0
}

installkernel() {
	! grep -qs '/mystrium-[0-9a-f]*\.key:' "$dracutsysrootdir"/etc/{crypttab,mystrium/convert-root} ||
		hostonly='' instmods usb-storage uas sd_mod ext4 vfat nls_{ascii,cp437,iso8859-1,utf8}
}

install() {
	local name rest

	dracut_module_included crypt || return 0
	while read -r name rest; do
		grep -qs "^${name}[[:space:]]" "$initdir/etc/crypttab" ||
			printf '%s %s\n' "$name" "$rest" >>"$initdir/etc/crypttab"
	done < <(early_lines)
	! dracut_module_included clevis-pin-tang || ! needs_network ||
		echo rd.neednet=1 >"$initdir/etc/cmdline.d/92-mystrium.conf"
}
