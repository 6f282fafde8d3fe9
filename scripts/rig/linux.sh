# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # the parts of the rig share their variables
# Kernels that are built here, from Debian's source with our tree grafted in. They share one
# source tree, and each keeps its objects, so that a change to our files rebuilds only those.

make_linux_source() {
	local report='pr_info("alg: compared %s with %s on %u inputs\\n", driver, generic_driver, i);'

	unpack_linux_source ""
	# testmgr is silent when all is well. Make it say what it has compared, after each such loop.
	sed -i "/^static int test_.*_vs_generic_impl(/,/^}/s/^\terr = 0;/\t$report\n&/" crypto/testmgr.c
	# Only TCP uses this, and in 6.12.122 it does not link without TCP, which is slow to compile.
	sed -i 's/ request_sock\.o//' net/core/Makefile
}

# The checks spend most of their time in the unwinder and lockdep, unless those are exempt.
linux_make() {
	env -u MAKEFLAGS -u MAKELEVEL LC_ALL=C make -s -j"$(nproc)" -C "$linux/source" O="$objects" \
		ARCH="$kbuild_arch" CROSS_COMPILE="$triplet-" CC="$triplet-$gcc" \
		{KASAN,UBSAN}_SANITIZE_{unwind,lockdep}.o=n "$@"
}

# The options for the selected kernel, one on each line
wanted_options() {
	grep -h ^CONFIG_ "$rig"/configs/{debug,"$arch"}.config |
		if [[ $kver == *-noneon ]]; then sed '/KERNEL_MODE_NEON/s/=y/=n/'; else cat; fi
}

# Kconfig drops an option whose dependencies are unmet without a word, so look at what it made.
configure_linux() {
	local lost

	mkdir -p "$objects"
	wanted_options >"$objects/wanted.config"
	linux_make KCONFIG_ALLCONFIG="$objects/wanted.config" allnoconfig
	lost=$(sed 's/^# \(.*\) is not set/\1=n/' "$objects/.config" |
		grep -vxFf - "$objects/wanted.config") || return 0
	die "Kconfig refused ${lost//$'\n'/ }"
}

# What prepare_kernel makes of a stock kernel, in ./kernel, and our modules beside it.
collect_kernel() {
	local modules

	mkdir kernel
	cp "$objects/arch/$kbuild_arch/boot/$image" kernel/vmlinuz
	cp "$objects/include/config/kernel.release" kernel/release
	modules=usr/lib/modules/$(<kernel/release)
	mkdir -p "kernel/$modules"
	cp "$objects"/modules.{order,builtin,builtin.modinfo} "kernel/$modules"
	(cd kernel && pack usr >modules.cpio)
	sed "s#\(.*\)\.o#$objects/\1.ko#" "$objects/modules.order" | xargs -r cp -t .
}

# Build with the copy of our tree in $tmp.
make_linux() {
	linux=$cache/linux-$(declare -f make_linux_source | digest)
	objects=$linux/$arch-$kver
	once "$linux/source" make_linux_source
	exec 8>"$linux.lock"
	flock 8
	"$tmp/scripts/graft" "$linux/source"
	# Compile all of our code again, or the log would lack its warnings.
	rm -rf "$objects"/crypto/{mystrium,testmgr.o}
	configure_linux
	if [[ $kver == *-noneon ]]; then
		logged linux_make crypto/mystrium/
		xargs -a <("$triplet-ar" t "$objects/crypto/mystrium/built-in.a") \
			"$triplet-ld" -z noexecstack -r -o mystrium.o # as kbuild links
	else
		logged linux_make "$image" modules
		collect_kernel
	fi
}

# build_linux SRCDIR OUTDIR
build_linux() {
	local source

	source=$(realpath "$1")
	[[ -x $source/scripts/graft ]] || die "Linux $kver is built only with a Mystrium tree"
	need make "$compiler_package" gcc libc6-dev bc bison cpio flex libelf-dev python3
	copy_sources "$source" "$tmp"
	(cd "$source" && cp --parents Kconfig scripts/graft "$tmp")
	cached_build "$(wanted_options | cat - "$rig/linux.sh")" make_linux
	mkdir -p "$2"
	cp -r "$build"/* "$2"
}

# use_own_kernel MODDIR: as prepare_kernel, with what build_linux left there.
use_own_kernel() {
	kernel=$(realpath "$1")/kernel
	[[ -d $kernel ]] || die "no kernel in $1: 'guest build $arch $kver' puts one there"
	release=$(<"$kernel/release")
}
