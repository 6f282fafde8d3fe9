#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# While `mystrium convert --root` is at work, the initramfs has the converter, and Python to run it.
#
# systemd starts with a target of ours, which has nothing that waits for the root, checks it or
# mounts it. Only once the converter lets the boot go on does the usual target get queued.
# shellcheck disable=SC2154 # dracut sets $initdir, $moddir and the folders of systemd

CONVERTER="/usr/bin/python3 -IBS -X utf8 -c 'import sys; sys.path.append(\"@PREFIX@/share/mystrium\");
from mystrium_tools.convert.root.MODULE import main; sys.exit(main())'"

# needed KIND: the converter's own list.
needed() {
	eval "${CONVERTER/MODULE/image_contents}" | sed -n "s/^$1 //p"
}

check() {
	[[ -e /etc/mystrium/convert-root && ! ${MYSTRIUM_CONVERT_DONE:-} ]]
}

depends() {
	echo systemd crypt
	[[ ! -d $(echo "$moddir"/../*systemd-cryptsetup) ]] || echo systemd-cryptsetup
}

installkernel() {
	local modules

	mapfile -t modules < <(needed module)
	hostonly='' instmods "${modules[@]}"
}

install() {
	local programs files

	mapfile -t programs < <(needed program)
	mapfile -t files < <(needed file)
	inst_multiple "${programs[@]}" cryptsetup grep head seq sleep systemd-ask-password systemd-escape
	# dracut adds the libraries only of what is executable, and Python's extensions are not.
	find "$initdir"/usr/lib*/python3* -name '*.so' -exec chmod +x {} +
	inst_libdir_file 'libcryptsetup.so.12*' 'libgcc_s.so*'
	(cd / && cp -pL --parents -t "$initdir" "${files[@]}")
	mkdir -p "$initdir"/{conf,cryptroot,var/tmp}
	needed setting >"$initdir/conf/mystrium-convert"
	printf '#!/bin/sh\nexec %s\n' "${CONVERTER/MODULE/at_boot}" >"$initdir/sbin/mystrium-convert-root"
	chmod 755 "$initdir/sbin/mystrium-convert-root"

	# The converter's script is that of initramfs-tools, and finds these where they are there.
	inst_script /usr/share/initramfs-tools/scripts/local-top/mystrium-convert /sbin/mystrium-convert-boot
	inst_script "$moddir/askpass" /lib/cryptsetup/askpass
	ln -s ../etc/crypttab "$initdir/cryptroot/crypttab"

	inst_script "$moddir/handover" /sbin/mystrium-convert-handover
	inst_simple "$moddir/mystrium-convert.target" "$systemdsystemunitdir/mystrium-convert.target"
	inst_simple "$moddir/mystrium-convert-root.service" "$systemdsystemunitdir/mystrium-convert-root.service"
	if grep -qx needs_network=true "$initdir/conf/mystrium-convert"; then
		$SYSTEMCTL -q --root "$initdir" add-wants mystrium-convert.target network-online.target
	fi
	rm "$initdir/init"
	inst_script "$moddir/init" /init
}
