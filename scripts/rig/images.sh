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
	[[ $release == "${kver%+*}".* ]] || die "$metapackage has moved on from Linux $kver to $release"
	common=$(dependency "$arch" "$suites" "linux-headers-$release" 'linux-headers-.*-common')
	kbuild=$(dependency "$arch" "$suites" "linux-headers-$release" linux-kbuild)
	download "$arch" "$suites" "$image" "linux-headers-$release" "$common"
	download "$host_arch" "$suites" "$kbuild" # fixdep, modpost and objtool run on the host
	if has_split_image; then
		download "$arch" "$suites" linux-{base,binary,modules}-"$release"
	fi
	echo "$release" >release
}

prepare_packages() {
	packages=$cache/packages-$arch-$kver
	once "$packages" fetch_packages
	release=$(<"$packages/release")
}

# Put a script in the place of each program here, which runs it with the libraries here.
use_own_libraries() {
	local libraries program loader

	libraries=$(dirname "$PWD"/usr/lib/*/libc.so.6)
	loader=$(echo "$libraries"/ld-linux*)
	find "$PWD"/usr/{bin,libexec,lib/linux-kbuild-*} -type f -executable ! -name '*.so*' |
		while read -r program; do
			[[ $(head -c4 "$program") == $'\x7fELF' ]] || continue
			mv "$program" "$program.elf"
			# shellcheck disable=SC2016 # the script expands them
			printf '#!/bin/sh\nexec %q --library-path %q --argv0 "$0" %q "$@"\n' \
				"$loader" "$libraries" "$program.elf" >"$program"
			chmod +x "$program"
		done
}

# The compiler that built the kernel, and what it and kbuild's programs need.
add_toolchain() {
	local wanted

	wanted=$(closure "$host_arch" "$suites" "$gcc-${triplet/_/-}" libelf1t64 pahole)
	# shellcheck disable=SC2086 # one word for each package
	download "$host_arch" "$suites" $wanted
	unpack ./*.deb
	rm ./*.deb
	use_own_libraries
}

make_headers() {
	unpack "$packages"/linux-{headers,kbuild}-*.deb
	if is_new_kernel; then
		add_toolchain
	fi
	sed -i "s#\\([ =]\\)/usr/src/#\\1$PWD/usr/src/#" "usr/src/linux-headers-$release/Makefile"
	rm -f "usr/src/linux-headers-$release/vmlinux" # no module BTF, so no need for pahole
}

prepare_headers() {
	prepare_packages
	headers=$cache/headers-$arch-$kver
	once "$headers" make_headers
	if is_new_kernel; then
		PATH=$headers/usr/bin:$PATH
	fi
	headers+=/usr/src/linux-headers-$release
}

make_kernel() {
	local modules=usr/lib/modules/$release
	local kept=$PWD/$modules

	mkdir -p all "$kept"
	(
		cd all || exit
		if has_split_image; then
			unpack "$packages"/linux-{base,binary,modules}-*.deb
			cp "$modules/vmlinuz" ..
		else
			unpack "$packages"/linux-image-*.deb
			cp boot/vmlinu[xz]-* ../vmlinuz
			[[ ! $device_tree ]] || cp usr/lib/linux-image-*/"$device_tree" ..
		fi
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

	wanted=$(closure "$arch" "$root_suites" "${ROOT_PACKAGES[@]}" |
		grep -vE 'python|perl|^dpkg|^tar$')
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
	root_suites=${GUEST_SUITE:-$root_suites}
	root=$cache/root-$arch-$(digest <<<"$root_suites ${ROOT_PACKAGES[*]}")
	once "$root" make_root
}

# unpack_python ARCH: the interpreter, the standard library and their libraries, into ./ARCH.
unpack_python() (
	local wanted

	mkdir -p "$1"
	cd "$1" || exit
	wanted=$(closure "$1" "$root_suites" "${PYTHON_PACKAGES[@]}" | grep -vE '^dpkg|^tar$')
	# shellcheck disable=SC2086 # one word for each package
	download "$1" "$root_suites" $wanted
	unpack ./*.deb
	rm -rf ./*.deb usr/share usr/lib/*/gconv
)

# The suite's own Python compiles the library here, since that takes minutes under emulation.
make_python() {
	local libraries loader

	unpack_python "$arch"
	[[ $arch == "$host_arch" ]] || unpack_python "$host_arch"
	libraries=$(dirname "$PWD/$host_arch"/usr/lib/*/libc.so.6)
	loader=$(echo "$libraries"/ld-linux*)
	"$loader" --library-path "$libraries" "$PWD/$host_arch/usr/bin/python3" -IBS \
		-m compileall -qf --invalidation-mode unchecked-hash -s "$arch" -p / "$arch"/usr/lib/python3.*
	(cd "$arch" && pack . >../python.cpio)
	rm -rf "$arch" "$host_arch"
}

prepare_python() {
	prepare_root
	python=$cache/python-$arch-$(digest <<<"$root_suites ${PYTHON_PACKAGES[*]}")
	once "$python" make_python
}
