# SPDX-License-Identifier: GPL-2.0-only
"""What a guest's kernel writes for test_rescue.py, and the cases that need a kernel's disks."""

from guest.samples import KEY, message

PLAINTEXT = message(2**20 + 2**14)  # more than the tool reads at once
FILES = {"plaintext": PLAINTEXT, "key": KEY, "second": b"another\npassphrase\n"}

BARE, RECOMMENDED = "-c mystrium", "-c xymmer-mystrium-plain64"
LUKS2_OFFSET, LUKS1_OFFSET = 576, 4096  # in 512-byte sectors
LUKS2 = f"--luks2-keyslots-size 256k --offset {LUKS2_OFFSET}"
LUKS1 = f"--type luks1 --offset {LUKS1_OFFSET}"

# Each volume's data offset, and its options for luksFormat.
LUKS = {
    "luks2": (LUKS2_OFFSET, f"{LUKS2} {RECOMMENDED} --sector-size 4096 --volume-key-file key"),
    "luks2-512": (LUKS2_OFFSET, f"{LUKS2} {BARE} --sector-size 512"),
    "luks2-1024": (LUKS2_OFFSET, f"{LUKS2} {RECOMMENDED} --sector-size 1024 -s 504"),
    "luks2-2048": (LUKS2_OFFSET, f"{LUKS2} {BARE} --sector-size 2048"),
    "luks1": (LUKS1_OFFSET, f"{LUKS1} {RECOMMENDED} -h sha256 --volume-key-file key"),
    "luks1-sha1": (LUKS1_OFFSET, f"{LUKS1} {BARE} -h sha1 -s 504 --key-slot 7"),
    "luks1-whirlpool": (LUKS1_OFFSET, f"{LUKS1} {BARE} -h whirlpool -s 384"),
}

# Each volume's data offset, and the options that cryptsetup and the tool both get.
PLAIN = {
    "plain": (0, f"{BARE} -d key"),
    "plain-wraps": (3, f"{BARE} -d key --offset 3 --skip {2**32 - 5}"),
    "plain-goes-on": (8, f"{RECOMMENDED} -d key -o 8 -p {2**32 - 16} --sector-size 4096"),
    "plain-large": (0, f"{BARE} -d key -p {2**34 - 16} --sector-size 2048 --iv-large-sectors"),
    "plain-sha256": (0, f"{RECOMMENDED} --hash sha256"),
    "plain-ripemd160": (0, f"{RECOMMENDED} --hash ripemd160 -s 384 -d -"),
}


def volume(name, offset, prepare, options):
    return f"""
        truncate -s {offset * 512 + len(PLAINTEXT)} out/{name}
        {prepare}
        cryptsetup open {options} out/{name} volume <second
        dd if=plaintext of=/dev/mapper/volume bs=1M conv=fsync
        dmsetup remove volume
    """


VOLUMES = "".join(
    [
        *(
            volume(name, offset, f"luks_format {options} out/{name}", "-d passphrase")
            for name, (offset, options) in LUKS.items()
        ),
        *(
            volume(name, offset, "", f"--type plain {options}")
            for name, (offset, options) in PLAIN.items()
        ),
        volume(
            "detached",
            0,
            f"luks_format {RECOMMENDED} --luks2-keyslots-size 128k --header out/header "
            "out/detached",
            "-d passphrase --header out/header",
        ),
        f"""
        cryptsetup luksAddKey -d passphrase --pbkdf argon2id --pbkdf-force-iterations 4 \
            --pbkdf-memory 256 out/luks2 second
        cryptsetup luksAddKey -d passphrase --pbkdf-force-iterations 1000 -S 5 out/luks1 second
        cryptsetup luksHeaderBackup --header-backup-file out/luks2-backup out/luks2
        cryptsetup luksHeaderBackup --header-backup-file out/luks1-backup out/luks1
        cp out/luks2 out/erased
        cryptsetup erase -q out/erased

        truncate -s 2M out/aes out/integrity
        luks_format --offset 2048 -c aes-xts-plain64 -s 256 out/aes
        cp out/aes out/reencrypting
        cryptsetup reencrypt -q --init-only -d passphrase --pbkdf pbkdf2 \
            --pbkdf-force-iterations 1000 --force-offline-reencrypt out/reencrypting
        luks_format {LUKS2} {RECOMMENDED} --integrity hmac-sha256 --integrity-no-wipe \
            out/integrity
        """,
    ]
)

# The 512-byte sectors of the data that fail. The second run spans two of the tool's reads.
BAD_SECTORS = [range(17, 18), range(2040, 2056)]


def failing_table(size):
    rows, start = [], 0
    for bad in BAD_SECTORS:
        first = LUKS2_OFFSET + bad.start
        rows += [f"{start} {first - start} linear $loop {start}", f"{first} {len(bad)} error"]
        start = first + len(bad)
    return "\n".join([*rows, f"{start} {size - start} linear $loop {start}"])


# Each attempt leaves out/NAME.status and out/NAME.errors.
DISKS = f"""
    attempt() {{
        name=$1 status=0
        shift
        ./mystrium-rescue -d passphrase "$@" 2>out/$name.errors || status=$?
        echo $status >out/$name.status
    }}
    chmod +x mystrium-rescue
    unload

    for image in out/luks2 out/luks2-512; do
        loop=$(losetup -f)
        losetup $loop $image
        echo "{failing_table(LUKS2_OFFSET + len(PLAINTEXT) // 512)}" | dmsetup create failing
        attempt ${{image#out/}}-refused /dev/mapper/failing /dev/null
        attempt ${{image#out/}}-skipped --skip-unreadable /dev/mapper/failing $image-skipped
        dmsetup remove failing
    done
    attempt onto-backing-file --force $loop $image
    attempt onto-loop --force $image $loop

    # A disk with 4096-byte sectors, on which this volume is not aligned
    image=large-sectors
    cp out/plain-wraps $image
    truncate -s 2M $image
    cryptsetup open --type plain -c cipher_null-ecb -d key --sector-size 4096 $image large
    ./mystrium-rescue {PLAIN["plain-wraps"][1]} /dev/mapper/large out/large-sectors

    attempt onto-disk --force out/luks2 /dev/vda
    head -c {len(PLAINTEXT)} /dev/vda >out/onto-disk
    attempt onto-disk-unasked out/luks2 /dev/vda
    dmsetup create small --table "0 8 linear /dev/vda 0"
    attempt onto-small-disk --force out/luks2 /dev/mapper/small
    attempt onto-busy-disk --force out/luks2 /dev/vda

    mount -t tmpfs -o size=64k tmpfs /mnt
    attempt full out/luks2 /mnt/output
"""
