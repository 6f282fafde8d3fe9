#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Standby for the volumes that systemd-cryptsetup opens in the initramfs.
# shellcheck disable=SC2154 # dracut sets $systemdsystemunitdir

check() {
	return 0
}

# The modules crypt and systemd come earlier, so by now they are in or out.
is_wanted() {
	dracut_module_included crypt && dracut_module_included systemd
}

installkernel() {
	! is_wanted || hostonly='' instmods nbd
}

install() {
	is_wanted || return 0
	inst_binary @PREFIX@/bin/mystrium-open /usr/sbin/mystrium-open
	inst_multiple -o resizepart
	inst_multiple cryptsetup dmsetup modprobe readlink sed systemd-ask-password \
		/usr/lib/mystrium/standby \
		"$systemdsystemunitdir"/systemd-{cryptsetup@,hibernate-resume{,@}}.service.d/mystrium.conf
}
