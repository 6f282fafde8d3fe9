# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # host.sh and targets.sh set the variables
# The cached parts of the selected target. Each prepare_X makes one and sets $X to its directory.

# pack PATH: an initramfs archive of it, on standard output.
pack() {
	find "$1" | cpio -o -H newc -R 0:0 --quiet
}

# Image and headers come in one step, or a new Debian kernel could come between them.
fetch_packages() {
	local image release common kbuild

	image=$(dependency "$arch" "$suites" "$metapackage" linux-image-)
	release=${image#linux-image-}
	common=$(dependency "$arch" "$suites" "linux-headers-$release" 'linux-headers-.*-common')
	kbuild=$(dependency "$arch" "$suites" "linux-headers-$release" linux-kbuild)
	download "$arch" "$suites" "$image" "linux-headers-$release" "$common"
	download "$host_arch" "$suites" "$kbuild" # fixdep, modpost and objtool run on the host
	echo "$release" >release
}

prepare_packages() {
	packages=$cache/packages-$arch-$kver
	once "$packages" fetch_packages
	release=$(<"$packages/release")
}

make_headers() {
	unpack "$packages"/linux-{headers,kbuild}-*.deb
	sed -i "s# /usr/src/# $PWD/usr/src/#" "usr/src/linux-headers-$release/Makefile"
	rm -f "usr/src/linux-headers-$release/vmlinux" # no module BTF, so no need for pahole
}

prepare_headers() {
	prepare_packages
	headers=$cache/headers-$arch-$kver
	once "$headers" make_headers
	headers+=/usr/src/linux-headers-$release
}

make_kernel() {
	local modules=usr/lib/modules/$release
	local kept=$PWD/$modules

	mkdir -p all "$kept"
	(
		cd all || exit
		unpack "$packages"/linux-image-*.deb
		cp boot/vmlinuz-* ../vmlinuz
		cd "$modules" || exit
		cp modules.{order,builtin}* "$kept"
		find kernel -type f | grep -E "${STOCK_MODULES[@]/#/--regexp=^kernel/}" |
			xargs cp --parents -t "$kept"
	)
	rm -rf all
	find "$kept" -name '*.ko.xz' -exec unxz {} + # far quicker here than under emulation
	pack usr >modules.cpio
}

prepare_kernel() {
	prepare_packages
	kernel=$cache/kernel-$arch-$kver-$(digest <<<"$release ${STOCK_MODULES[*]}")
	once "$kernel" make_kernel
}

make_root() {
	local wanted

	wanted=$(private_apt "$arch" "$root_suites" get -s --no-install-recommends \
		install "${ROOT_PACKAGES[@]}" |
		awk '/^Inst/ && $2 !~ /python|perl|^dpkg|^tar$/ { print $2 }')
	# shellcheck disable=SC2086 # one word for each package
	download "$arch" "$root_suites" $wanted
	mkdir root
	(
		cd root || exit
		unpack ../*.deb
		rm -rf usr/share usr/lib/*/gconv
		pack . >../root.cpio
	)
	rm -rf root ./*.deb
}

prepare_root() {
	root_suites=${GUEST_SUITE:-$ROOT_SUITES}
	root=$cache/root-$arch-$(digest <<<"$root_suites ${ROOT_PACKAGES[*]}")
	once "$root" make_root
}
