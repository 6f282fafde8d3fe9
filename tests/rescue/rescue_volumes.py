# SPDX-License-Identifier: GPL-2.0-only
"""What a guest's kernel writes for these tests, and the cases that need a kernel's disks."""

import struct

from guest.samples import KEY, message

PLAINTEXT = message(2**20 + 2**14)  # more than the tool reads at once
TEXT = b"".join(b"%15d\n" % line for line in range(4096))
KEYS = message(700)[100:]
# Two partitions of 1280 KiB
MBR = bytes(446) + struct.pack("<4xB3xII4xB3xII32x", 0x83, 8, 2560, 0x83, 2568, 2560) + b"\x55\xaa"
FILES = {
    "plaintext": PLAINTEXT,
    "text": TEXT,
    "key": KEY,
    "keys": KEYS,
    "second": b"another\npassphrase\n",
    "mbr": MBR,
}

BARE, RECOMMENDED = "-c mystrium", "-c xymmer-mystrium-plain64"
ADIANTUM = "-c xchacha12,aes-adiantum-plain64"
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
    "luks1-adiantum": (LUKS1_OFFSET, f"{LUKS1} {ADIANTUM} -s 256"),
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

# Plain volumes that hold TEXT: the options for both programs, and the file on standard input.
WRAP = f"--skip {2**32 - 64}"
PLAIN_TEXT = {
    "plain64be": (f"-c xymmer-mystrium-plain64be -d key {WRAP}", "second"),
    "benbi": ("-c mystrium-cbc-benbi -d key --sector-size 1024 --iv-large-sectors", "second"),
    "null": ("-c xymmer-mystrium-null -d key", "second"),
    "iv-options": ("-c xymmer:01-mystrium-plain64:ignored -d key", "second"),
    "two-keys": ("-c xymmer:2-mystrium-plain64 -d keys -s 512", "second"),
    "four-keys": ("-c xymmer:4-mystrium-plain64 -d keys -s 1024", "second"),
    "sixteen-keys": ("-c xymmer:16-mystrium-plain64 -d keys -s 4096 --sector-size 4096", "second"),
    "eight-keys": (
        "-c mystrium:8 -d keys -s 2136 --skip 2 --sector-size 1024 --iv-large-sectors",
        "second",
    ),
    "driver": ("-c capi:mystrium-generic-plain64 -d key", "second"),
    "cbc-driver": ("-c capi:cbc(mystrium-generic)-benbi -d key", "second"),
    "large": (f"{RECOMMENDED} -d key --sector-size 4096 --iv-large-sectors", "second"),
    "past-2-tib": (f"{RECOMMENDED} -d key {WRAP}", "second"),
    "aes-xts": (f"-c aes-xts-plain64 -d keys -s 512 --sector-size 4096 {WRAP}", "second"),
    "aes-128-xts": ("-c capi:xts(aes)-benbi -d key", "second"),
    "aes-cbc": ("-c aes -d key -s 128", "second"),
    "aes-essiv": (f"-c aes-cbc-essiv:sha256 -d key -s 192 --sector-size 1024 {WRAP}", "second"),
    "adiantum": (f"{ADIANTUM} -d key {WRAP}", "second"),
    "adiantum-2048": (f"{ADIANTUM} -d key --sector-size 2048", "second"),
    "adiantum20": ("-c xchacha20,aes-adiantum-plain64be -d key --sector-size 4096", "second"),
    "padded": (f"{BARE} --hash plain", "second"),
    "unhashed": (f"{BARE} --hash plain -d - --keyfile-offset 3 --keyfile-size 5", "keys"),
    "unhashed-length": (f"{BARE} --hash plain:5", "second"),
    "hash-length": (f"{BARE} --hash sha512:20 -s 384", "second"),
    "part-of-line": (f"{BARE} --hash sha1 --keyfile-offset 9 -l 4", "second"),
    "part-of-input": (f"{BARE} --hash sha256 -d - --keyfile-offset 2 -l 12", "second"),
    "part-of-file": (f"{BARE} --hash sha256 -d keys --keyfile-offset 7 -l 5", "second"),
}

# LUKS volumes that hold TEXT, as in LUKS.
LUKS_TEXT = {
    "luks2-driver": (LUKS2_OFFSET, f"{LUKS2} -c capi:mystrium(xymmer-generic)-plain64be"),
    "luks2-two-keys": (
        LUKS2_OFFSET,
        f"{LUKS2} -c xymmer:2-mystrium-plain64 -s 512 --sector-size 512",
    ),
    "luks1-two-keys": (LUKS1_OFFSET, f"{LUKS1} -c xymmer:2-mystrium-benbi -s 512"),
    "luks2-aes": (LUKS2_OFFSET, f"{LUKS2} -c aes-xts-plain64 -s 512"),
    "luks1-essiv": (LUKS1_OFFSET, f"{LUKS1} -c aes-cbc-essiv:sha256 -s 256 -h sha1"),
    "luks2-adiantum": (
        LUKS2_OFFSET,
        f"{LUKS2} {ADIANTUM} -s 256 --keyslot-cipher aes-xts-plain64 --keyslot-key-size 512",
    ),
    "luks2-mysterion": (LUKS2_OFFSET, f"{LUKS2} -c mysterion-xts-plain64 -s 256"),
    "luks1-mysterion": (LUKS1_OFFSET, f"{LUKS1} -c mysterion-xts-benbi -s 256"),
}

# LUKS2 volumes with tags, which start with TEXT: their options for luksFormat
TAGGED_SIZE = 1280 << 10
SANSE = "-c xymmer-sanse-plain64 --integrity aead -s 256"
TAGGED = {
    "sanse": f"{SANSE} --sector-size 4096",
    "sanse-old-padding": f"{SANSE} --sector-size 2048 --integrity-legacy-padding",
    "sanse-random": "-c sanse(xymmer)-random --integrity aead -s 256 --sector-size 4096",
    "gimli": "-c gimli-random --integrity aead -s 256 --sector-size 4096",
    "hmac": f"{RECOMMENDED} --integrity hmac-sha256 --sector-size 4096",
    "aes-hmac": "-c aes-xts-random -s 256 --integrity hmac-sha256 --sector-size 4096",
    "mysterion-hmac": "-c mysterion-xts-random -s 256 --integrity hmac-sha256 --sector-size 4096",
}

# dm-crypt refuses these, so that the tool need not read them.
IMPOSSIBLE = [f"xymmer-mystrium-{iv}" for iv in ("essiv:sha256", "eboiv", "random")] + [
    "mystrium-cbc-essiv:sha256",
    "xymmer:3-mystrium-plain64",
]


def quoted(options):
    return " ".join(f"'{word}'" for word in options.split())


def volume(name, offset, prepare, options, content="plaintext", stdin="second"):
    return f"""
        truncate -s {offset * 512 + len(FILES[content])} out/{name}
        {prepare}
        cryptsetup open {quoted(options)} out/{name} volume <{stdin}
        dd if={content} of=/dev/mapper/volume bs=1M conv=fsync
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
        *(
            volume(name, 0, "", f"--type plain {options}", "text", stdin)
            for name, (options, stdin) in PLAIN_TEXT.items()
        ),
        *(
            volume(name, offset, f"luks_format {quoted(how)} out/{name}", "-d passphrase", "text")
            for name, (offset, how) in LUKS_TEXT.items()
        ),
        *(
            f"""
            truncate -s {TAGGED_SIZE} out/{name}
            luks_format {LUKS2} {quoted(options)} out/{name}
            cryptsetup open -d passphrase --integrity-no-journal out/{name} volume
            dd if=text of=/dev/mapper/volume bs=1M conv=fsync
            cat /dev/mapper/volume >out/{name}.plain
            cryptsetup close volume
            """
            for name, options in TAGGED.items()
        ),
        *(
            f"fails 1 dmsetup create volume --table '0 8 crypt {cipher} {KEY.hex()} 0 /dev/vda 0'\n"
            for cipher in IMPOSSIBLE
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
        truncate -s 2M unbound
        luks_format {RECOMMENDED} --luks2-keyslots-size 512k --header out/unbound-header unbound
        cryptsetup luksAddKey -q --unbound -s 256 -S 3 --pbkdf pbkdf2 \
            --pbkdf-force-iterations 1000 out/unbound-header second

        # Most of this one was never written.
        truncate -s 8M out/ext4
        luks_format {LUKS2} {RECOMMENDED} --sector-size 512 --volume-key-file key out/ext4
        cryptsetup open -d passphrase out/ext4 volume
        mkfs.ext4 -q -b 1024 -g 1024 -O ^has_journal /dev/mapper/volume
        dmsetup remove volume

        cp out/luks2 out/erased
        cryptsetup erase -q out/erased

        truncate -s 2M out/aes
        luks_format --offset 2048 -c aes-xts-plain64 -s 256 out/aes
        cp out/aes out/reencrypting
        cp out/aes out/lmk
        luks_format {LUKS2} -c xymmer-mystrium-lmk --sector-size 512 out/lmk
        cryptsetup reencrypt -q --init-only -d passphrase --pbkdf pbkdf2 \
            --pbkdf-force-iterations 1000 --force-offline-reencrypt out/reencrypting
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

    cp mbr parted
    truncate -s $((5128 * 512)) parted
    disk=$(losetup -f)
    losetup -P $disk parted
    dd if=out/luks2-driver of=${{disk}}p1 conv=fsync
    attempt onto-next-partition --force ${{disk}}p1 ${{disk}}p2
    dd if=out/driver of=$disk seek=5000 conv=fsync
    mkfs.ext4 -qF -O ^has_journal ${{disk}}p1
    mount ${{disk}}p1 /mnt
    ./mystrium-rescue {RECOMMENDED} -d key --offset 5000 $disk /mnt/text 2>/mnt/errors
    cmp /mnt/text text
    umount /mnt
    dd if=out/luks2-driver of=${{disk}}p1 conv=fsync
    attempt onto-parent --force ${{disk}}p1 $disk
    attempt onto-parent-redirected ${{disk}}p1 - 1<>$disk
    attempt onto-file-below-partition --force ${{disk}}p1 parted
    attempt onto-parent-of-header --force --header ${{disk}}p1 out/luks2-driver $disk
    attempt onto-partition-of-key --force -d $disk out/luks2 ${{disk}}p2
    dmsetup create mapped --table "0 2560 linear ${{disk}}p1 0"
    attempt onto-file-below-mapping --force /dev/mapper/mapped parted
    attempt onto-mapping --force parted /dev/mapper/mapped
    dmsetup remove mapped
    stacked=$(losetup -f)
    losetup -o 4096 $stacked $disk
    attempt onto-file-below-two-loops --force $stacked parted
    losetup -d $stacked
    mkfs.ext4 -q -O ^has_journal ${{disk}}p2
    mount ${{disk}}p2 /mnt
    cp out/luks2-driver /mnt
    attempt onto-file-below-file-system --force /mnt/luks2-driver parted
    attempt onto-file-system-of-source $disk /mnt/new
    attempt onto-same-file-system /mnt/luks2-driver /mnt/new
    umount /mnt

    attempt onto-disk --force out/luks2 /dev/vda
    head -c {len(PLAINTEXT)} /dev/vda >out/onto-disk
    attempt onto-disk-unasked out/luks2 /dev/vda
    dmsetup create small --table "0 8 linear /dev/vda 0"
    attempt onto-small-disk --force out/luks2 /dev/mapper/small
    attempt onto-busy-disk --force out/luks2 /dev/vda

    mount -t tmpfs -o size=64k tmpfs /mnt
    attempt full out/luks2 /mnt/output
"""
