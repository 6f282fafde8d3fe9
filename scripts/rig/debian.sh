# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # host.sh sets $cache
# Debian packages of any architecture, fetched with private apt state and never installed.

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# configured_mirror LABEL: where the host's apt gets the archive with that label.
configured_mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

# source_line SUITE. Only Debian's own archives count, so no other source can get in the way.
source_line() {
	local label=Debian mirror=${DEBIAN_MIRROR:-}

	[[ $1 != *-security ]] || label=Debian-Security mirror=${DEBIAN_SECURITY_MIRROR:-}
	[[ $mirror ]] || mirror=$(configured_mirror $label)
	if [[ ! $mirror ]]; then
		update_host_lists
		mirror=$(configured_mirror $label)
	fi
	[[ $mirror ]] ||
		die "apt has no $label source: add one, or set DEBIAN_MIRROR and DEBIAN_SECURITY_MIRROR"
	echo "${list_type:-deb} [signed-by=$KEYRING] $mirror $1 main"
}

# private_apt ARCH SUITES get|cache ARGUMENT...: apt-get or apt-cache, on lists under a day old.
private_apt() (
	local state=$cache/apt/$1-${2// /+}${list_type:+-$list_type} suite
	local options=(
		-o APT::Architecture="$1" -o APT::Architectures="$1" -o APT::Default-Release=
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 -o Acquire::Languages=none
		-o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false
		-o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o Dir::State="$state" -o Dir::State::status="$state/status"
		-o Dir::Cache="$state" -o Dir::Cache::pkgcache=pkgcache.bin
	)

	mkdir -p "$state"/{lists,archives}/partial
	exec 9>"$state.lock"
	flock 9
	if [[ ! $(find "$state" -maxdepth 1 -name updated -mtime 0) ]]; then
		say "fetching Debian's package lists for $1"
		for suite in $2; do
			source_line "$suite"
		done >"$state/sources.list"
		touch "$state/status"
		apt-get "${options[@]}" -qq --error-on=any update >&2
		touch "$state/updated"
	fi
	"apt-$3" "${options[@]}" "${@:4}"
)

# download ARCH SUITES PACKAGE...: into the current directory.
download() {
	private_apt "$1" "$2" get -q download "${@:3}" | sed -u '/^Get:/s/ [^ ]*:[^ ]* / /'
}

# download_source SUITES PACKAGE: the same for a source package.
download_source() {
	list_type=deb-src private_apt "$(dpkg --print-architecture)" "$1" get -qq source --download-only "$2"
}

# dependency ARCH SUITES PACKAGE PATTERN: the first one of PACKAGE that starts with PATTERN.
dependency() {
	private_apt "$1" "$2" cache depends "$3" |
		awk -v pattern="^$4" '/Depends:/ && $2 ~ pattern && !n++ { print $2 } END { exit !n }'
}

# closure ARCH SUITES PACKAGE...: these and all that they depend on, one on each line.
closure() {
	private_apt "$1" "$2" get -s --no-install-recommends install "${@:3}" |
		awk '/^Inst/ { print $2 }'
}

# unpack DEB...: into the current directory, with /usr merged. No maintainer script runs.
unpack() {
	local deb dir

	for dir in bin sbin lib lib64; do
		mkdir -p usr/$dir
		ln -sfn usr/$dir $dir
	done
	for deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink
	done
}

# unpack_linux_source PATH...: these parts of Linux's source, into the current directory.
unpack_linux_source() {
	local package=linux-source-6.12

	need xz-utils
	download "$(dpkg --print-architecture)" "$ROOT_SUITES" $package
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO ./usr/src/$package.tar.xz | xz -dT0 |
		tar -x --strip-components=1 "${@/#/$package/}"
	rm ./*.deb
}

# prepare_linux_source PATH...: sets $linux_source to a cached directory that has them.
prepare_linux_source() {
	linux_source=$cache/source-$(digest <<<"$*")
	once "$linux_source" unpack_linux_source "$@"
}
