# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The host: messages, its Debian packages, and the cache.

set -Eeuo pipefail
shopt -s inherit_errexit
PATH=$PATH:/usr/sbin:/sbin

cache=$(realpath -m "${GUEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mystrium}")
mkdir -p "$cache"

say() {
	echo "${0##*/}: $*" >&2
}

# 125 keeps a broken rig apart from a failure of what it runs.
die() {
	say "$@"
	exit 125
}

trap 'die "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND"' ERR

command -v apt-get >/dev/null || die "this needs a Debian host: it takes everything from apt"

# A short name for whatever is on standard input.
digest() {
	sha256sum | cut -c-16
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "install sudo, or run this as root: $*"
		sudo "$@"
	fi
}

host_apt() {
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -q -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3 "$@" >&2
}

# A source that has nothing to do with us may be broken. If ours is, the next step says so.
update_host_lists() {
	host_apt update || say "some of apt's sources failed; going on with the others"
}

# need PACKAGE...: install those that no installed package is or provides.
need() (
	local installed package missing=()

	exec 9>"$cache/host.lock"
	flock 9
	installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' |
		grep '^installed ' | tr , ' ')
	for package; do
		[[ $installed == *" $package "* ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	update_host_lists
	host_apt install -y --no-install-recommends "${missing[@]}"
)

# once DIR COMMAND...: fill DIR by running COMMAND in it, unless that has been done.
# Other callers wait, and what an interrupted one left is thrown away.
once() (
	local dir=$1

	[[ ! -e $dir/.done ]] || return 0
	mkdir -p "${dir%/*}"
	exec 9>"$dir.lock"
	flock 9
	[[ ! -e $dir/.done ]] || return 0
	say "preparing ${dir#"$cache"/}"
	rm -rf "$dir"
	mkdir "$dir"
	cd "$dir" || exit
	"${@:2}" >&2
	touch "$dir/.done"
)
