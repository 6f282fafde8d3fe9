# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the other parts of the rig read these tables
# What the rig can build and boot.

ARCHES=(armhf arm64 amd64)
KERNELS=(6.1 6.12)
# From later releases of Debian, and for rarer CPUs. Only the deep tests use them.
NEW_TARGETS=("armhf 7.2" "arm64 7.3" "amd64 7.3" "armel 6.1" "riscv64 6.12" "arm64 6.12+16k")

# The guests' usual user space, whatever the host's release is.
ROOT_SUITES="bookworm bookworm-security"
ROOT_PACKAGES=(busybox cryptsetup-bin dmsetup e2fsprogs fio kcapi-tools kmod libgcc-s1 strace)
# With GUEST_PYTHON. The tools run blkid and losetup, and BusyBox's will not do.
PYTHON_PACKAGES=(python3-minimal libpython3-stdlib mount util-linux fuse2fs fuse3)

# The stock modules that a guest gets, as patterns below the kernel's module directory.
STOCK_MODULES=(
	'crypto/' 'lib/' 'arch/[^/]*/(crypto|lib)/' 'drivers/(dax|md|virtio)/'
	'drivers/block/(brd|loop|nbd|virtio_blk)\.' 'fs/(ext4/|jbd2/|mbcache\.)'
	'fs/(9p|fscache|fuse|netfs)/' 'net/9p/'
)

# select_target ARCH KVER
select_target() {
	arch=$1 kver=$2 device_tree='' root_suites=$ROOT_SUITES

	case $arch in
	armhf)
		flavour=armmp kbuild_arch=arm image=zImage triplet=arm-linux-gnueabihf
		qemu=qemu-system-arm qemu_package=qemu-system-arm
		machine=virt,highmem=off cpu=cortex-a7 console=ttyAMA0 bus=device
		;;
	arm64)
		flavour=arm64 kbuild_arch=arm64 image=Image triplet=aarch64-linux-gnu
		qemu=qemu-system-aarch64 qemu_package=qemu-system-arm
		machine=virt cpu=cortex-a53 console=ttyAMA0 bus=device
		;;
	amd64)
		flavour=amd64 kbuild_arch=x86 image=bzImage triplet=x86_64-linux-gnu
		qemu=qemu-system-x86_64 qemu_package=qemu-system-x86
		machine=q35 cpu=max console=ttyS0 bus=pci
		;;
	armel) # Debian's ARMv6 kernel is for a Pi Zero or 1, which has no virtio.
		flavour=rpi kbuild_arch=arm triplet=arm-linux-gnueabi
		qemu=qemu-system-arm qemu_package=qemu-system-arm
		machine=raspi0 cpu=arm1176 console=ttyAMA0 bus='' device_tree=bcm2835-rpi-zero.dtb
		;;
	riscv64)
		flavour=riscv64 kbuild_arch=riscv triplet=riscv64-linux-gnu
		qemu=qemu-system-riscv64 qemu_package=qemu-system-misc
		machine=virt cpu=rv64 console=ttyS0 bus=device
		;;
	*) die "ARCH is one of: ${ARCHES[*]} armel riscv64" ;;
	esac

	metapackage=linux-image-$flavour
	case $arch/$kver in
	riscv64/6.12 | */6.12+deb13) suites=trixie gcc=gcc-14 root_suites=trixie ;;
	arm64/6.12+16k) suites=trixie gcc=gcc-14 metapackage+=-16k cpu=cortex-a76 ;;
	*/6.1 | */6.12-debug | */6.12-noneon) suites=$ROOT_SUITES gcc=gcc-12 ;;
	*/6.12) suites=$ROOT_SUITES gcc=gcc-12 metapackage=linux-image-6.12-$flavour ;;
	*/7.2) suites=forky gcc=gcc-16 ;;
	*/7.3) suites="trixie trixie-backports" gcc=gcc-14 metapackage+=/trixie-backports ;;
	*) die "no kernel $kver; 'targets' and 'new-targets' list those that there are" ;;
	esac

	host_arch=$(dpkg --print-architecture)
	compiler_package=$gcc
	[[ $arch == "$host_arch" ]] || compiler_package+=-${triplet/_/-}
}

# Whether the selected kernel needs a newer compiler and C library than the host has.
is_new_kernel() {
	[[ $suites != "$ROOT_SUITES" ]]
}

# Whether the selected kernel is built from source, by linux.sh.
is_own_kernel() {
	[[ $kver == *-* ]]
}

# Whether its image is a metapackage of three others.
has_split_image() {
	[[ $kver == 7.* ]]
}
