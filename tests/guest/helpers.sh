# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Functions that every check can use.

# fails STATUS COMMAND...: `! COMMAND` would pass a crash, and would not stop a script under set -e.
fails() {
	local wanted="$1" status=0

	shift
	"$@" || status=$?
	if [ $status != "$wanted" ]; then
		echo "ended with $status, and not $wanted: $*" >&2
		exit 1
	fi
}

# errors COMMAND...: print the command's standard error, and succeed only if it ran and failed.
# Its standard output goes to out/stdout.
errors() {
	local status=0

	{ set +x; } 2>/dev/null
	{ "$@" >out/stdout; } 2>&1 || status=$?
	set -x
	case $status in
	0 | 126 | 127 | 13[2-69]) return 1 ;; # SIGILL to SIGFPE, and SIGSEGV
	esac
}

# our_modules: print those that are loaded, the newest first, and so before those that it needs.
our_modules() {
	awk '/\(O/ { print $1 }' /proc/modules
}

unload() {
	our_modules | xargs -r rmmod
}

# drivers MODULE: print NAME DRIVER USERS for each algorithm that the module has registered,
# but for the self-test's internal twins.
drivers() {
	awk -v module="$1" '
		{ field[$1] = $3 }
		$1 == "refcnt" && field["module"] == module && field["name"] !~ /^__/ {
			print field["name"], field["driver"], $3 - 1
		}
	' /proc/crypto
}

# luks_format ARGUMENT...: cryptsetup luksFormat with ./passphrase and the quickest key derivation.
luks_format() {
	printf secret >passphrase
	cryptsetup luksFormat -q -d passphrase --pbkdf pbkdf2 --pbkdf-force-iterations 1000 "$@"
}

# scratch_loop SIZE: set $disk to a new loop device of zeros.
scratch_loop() {
	disk=$(losetup -f)
	truncate -s "$1" "${disk##*/}"
	losetup "$disk" "${disk##*/}"
}
