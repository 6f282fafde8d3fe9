# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For lifecycle: finding, rebuilding and verifying a kernel's initramfs images.

# release_of KERNEL_IMAGE
release_of() {
	local path

	path=$(realpath -e "$1" 2>/dev/null) || return
	if [[ $path == /boot/vmlinuz-* && -d /lib/modules/${path#*-} ]]; then
		echo "${path#*-}"
	else
		mystrium-fallback release "$path" 2>/dev/null
	fi
}

# preset_images KERNEL. mkinitcpio's images are named after a package; only its presets know whose.
preset_images() {
	local file

	for file in /etc/mkinitcpio.d/*.preset; do (
		set +eu
		# shellcheck source=/dev/null
		. "$file"
		for preset in "${PRESETS[@]}"; do
			kver=${preset}_kver image=${preset}_image uki=${preset}_uki
			kver=${!kver:-$ALL_kver}
			[[ $kver != /* ]] || kver=$(release_of "$kver")
			[[ $kver != "$1" ]] || printf '%s\n' "${!image}" "${!uki}"
		done
	) done
}

# images KERNEL. One that is being installed has none yet, and its own hooks will make it.
images() {
	local image

	for image in "/boot/initrd.img-$1" "/boot/initramfs-$1.img" "/boot/initrd-$1" $(preset_images "$1"); do
		[[ ! -e $image ]] || echo "$image"
	done | sort -u
}

# builder IMAGE KERNEL. update-initramfs, which dracut may provide too, also tells the boot loader.
builder() {
	if preset_images "$2" | grep -qxF "$1" && command -v mkinitcpio >/dev/null; then
		echo mkinitcpio
	elif [[ $1 == /boot/initrd.img-* ]] && command -v update-initramfs >/dev/null; then
		echo update-initramfs
	elif command -v dracut >/dev/null; then
		echo dracut
	fi
}

# The release that U-Boot pairs with uInitrd. Its file is a link or, on FAT, renamed.
u_boot_release() {
	local name

	for name in Image zImage uImage; do
		release_of "/boot/$name" && return
	done
	[[ $(kernels | wc -l) != 1 ]] || kernels
}

# Armbian's hook makes uInitrd from whichever image was built last, whatever kernel U-Boot loads.
would_displace_uinitrd() {
	[[ -e /boot/uInitrd && $(u_boot_release) != "$1" ]]
}

# rebuild_without_hooks IMAGE KERNEL
rebuild_without_hooks() {
	local wrapped=/boot/uInitrd-$2 arch

	! grep -Eqs '^update_initramfs=.?no' /etc/initramfs-tools/update-initramfs.conf || return
	if command -v mkinitramfs >/dev/null; then
		mkinitramfs -o "$1.new" "$2"
	else
		dracut --quiet --force "$1.new" "$2"
	fi || { rm -f "$1.new" && false; } || return
	sync "$1.new" && mv "$1.new" "$1" || return
	# For those who change kernels by moving the two links.
	arch=$(sed -n 's/^INITRD_ARCH=//p' /etc/armbian-release 2>/dev/null)
	[[ -e $wrapped && $arch ]] || return 0
	mkimage -A "$arch" -O linux -T ramdisk -C gzip -n uInitrd -d "$1" "$wrapped.new" >/dev/null &&
		sync "$wrapped.new" && mv "$wrapped.new" "$wrapped"
}

# rebuild IMAGE KERNEL
rebuild() {
	case $(builder "$@") in
	update-initramfs)
		if would_displace_uinitrd "$2"; then
			rebuild_without_hooks "$@"
		else
			update-initramfs -u -k "$2"
		fi
		;;
	dracut) dracut --quiet --force "$1" "$2" ;;
	mkinitcpio) mkinitcpio -P || true ;; # it also fails for another kernel's preset
	esac
}

# has_modules IMAGE KERNEL
has_modules() {
	local contents module

	contents=$({ lsinitramfs "$1" || lsinitrd "$1" || lsinitcpio "$1"; } 2>/dev/null) || return
	for module in mystrium mystrium_selftest; do
		grep -Eq "/$module\.ko(\.[a-z]+)?\$" <<<"$contents" ||
			grep -qs "/$module\.ko\$" "/lib/modules/$2/modules.builtin" || return
	done
}

# warn_of_image IMAGE KERNEL PROBLEM
warn_of_image() {
	warn "WARNING: $1 $3."
	case $(builder "$1" "$2") in
	update-initramfs)
		warn "update-initramfs -u does nothing under update_initramfs=no, or if /boot is read-only." \
			"With /boot writable, run: sudo update-initramfs -c -k $2"
		! would_displace_uinitrd "$2" ||
			warn "That takes over /boot/uInitrd, so do the same afterwards for the kernel that U-Boot loads."
		;;
	dracut) warn "With /boot writable, run: sudo dracut --force $1 $2" ;;
	mkinitcpio)
		warn "A preset that names a configuration file skips /etc/mkinitcpio.conf.d." \
			"If yours does, copy the MODULES line of mystrium.conf there to the end of that file." \
			"With /boot writable, run: sudo mkinitcpio -P"
		;;
	esac
	warn "Run mystrium-check before you reboot."
}

# rebuild_images KERNEL. A builder's status proves nothing, so judge by the image.
rebuild_images() {
	local image
	local -A before=()

	for image in $(images "$1"); do
		before[$image]=$(stat -Lc '%i %y' "$image")
	done
	for image in "${!before[@]}"; do
		# One run of mkinitcpio makes them all.
		[[ $(stat -Lc '%i %y' "$image") != "${before[$image]}" ]] || rebuild "$image" "$1" ||
			before[$image]=failed
		if [[ ${before[$image]} == @(failed|"$(stat -Lc '%i %y' "$image")") ]]; then
			warn_of_image "$image" "$1" "was not rebuilt"
		elif ! has_modules "$image" "$1"; then
			warn_of_image "$image" "$1" "lacks the modules, or cannot be listed"
		fi
	done
	[[ ! -e /boot/uInitrd || $(u_boot_release) ]] ||
		warn "WARNING: could not tell which kernel U-Boot loads, so /boot/uInitrd was not rebuilt."
}

# verify_images KERNEL. DKMS ignores the status of `installed`, so `install` has to look for itself.
verify_images() {
	local image status=0

	for image in $(images "$1"); do
		if ! has_modules "$image" "$1"; then
			warn_of_image "$image" "$1" "lacks the modules, or cannot be listed"
		elif [[ $image -ot $(modinfo -k "$1" -n mystrium) ]]; then
			warn_of_image "$image" "$1" "still has the modules of an earlier installation"
		else
			continue
		fi
		[[ ! $(builder "$image" "$1") ]] || status=1 # another builder's image is not ours to make
	done
	return $status
}
