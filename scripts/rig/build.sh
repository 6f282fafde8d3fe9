# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # the other parts of the rig set the variables
# Module builds, cached by the hash of all that goes into them.

# copy_sources FROM TO: the files that kbuild can read, and nothing that it wrote.
copy_sources() (
	cd "$1" || exit
	find . \( -name .git -o -path ./build \) -prune -o -type f ! -name '*.mod.c' \
		\( -name '*.[chS]' -o -name '*.mk' -o -name Kbuild -o -name Makefile \) \
		-exec cp --parents -t "$2" {} +
)

# logged COMMAND...: keep the output in ./log, and show it if the command fails.
logged() {
	"$@" >log 2>&1 && return
	sed "s#$tmp/##g" log >&2
	exit 1
}

# kbuild MAKE-ARGUMENT...: build the copy in $tmp; keep the log and the modules.
kbuild() {
	# The settings of a make that called us are not meant for this one.
	logged env -u MAKEFLAGS -u MAKELEVEL LC_ALL=C make -j"$(nproc)" -C "$headers" M="$tmp" \
		ARCH="$kbuild_arch" CROSS_COMPILE="$triplet-" "$@" modules
	sed -i "s#$tmp/##g" log
	find "$tmp" -name '*.ko' -exec cp -t . {} +
}

# cached_build SETTINGS COMMAND...: set $build to a directory that COMMAND has filled, for these
# settings and the sources in $tmp, and print its log.
cached_build() {
	build=$cache/builds/$arch-$kver-$({
		echo "$1"
		"$triplet-$gcc" --version
		cd "$tmp" && find . -type f -exec sha256sum {} + | sort
	} | digest)
	mkdir -p "$cache/builds"
	find "$cache/builds" -mindepth 1 -maxdepth 1 -mtime +7 -exec rm -rf {} +
	trap - ERR # a compiler error is not a fault of the rig
	once "$build" "${@:2}"
	cat "$build/log"
}

# build_modules SRCDIR OUTDIR [MAKE-ARGUMENT...]
build_modules() {
	[[ -d $1 ]] || die "no directory $1"
	need make
	is_new_kernel || need "$compiler_package" libelf1
	prepare_headers
	copy_sources "$1" "$tmp"
	cached_build "$release${3+ }${*:3}" kbuild "${@:3}"
	mkdir -p "$2"
	cp "$build"/*.ko "$2"
}

# check_modules SRCDIR: fail on any warning. Kbuild puts KCFLAGS after the kernel's own limit.
check_modules() {
	local limit=KCFLAGS=-Wframe-larger-than=1024

	if is_new_kernel; then # the host's sparse is too old for its headers
		build_modules "$1" "$tmp/checked" W=1 $limit >"$tmp/log"
	else
		need sparse
		build_modules "$1" "$tmp/checked" W=1 C=1 $limit >"$tmp/log"
		grep -q '^ *CHECK ' "$tmp/log" || die "kbuild did not run sparse"
	fi
	! grep -iE -A3 '(warning|error):' "$tmp/log"
}
