# SPDX-License-Identifier: GPL-2.0-only
"""Xymmer-SANSE under dm-crypt, on a volume that stock cryptsetup has made."""

from guest.algorithms import SANSE, drivers_in_use
from guest.machines import EACH_ARCH, EACH_CRYPTSETUP, STOCK, on
from guest.samples import KEY, message
from model import sanse

SECTOR, TAG, WRITTEN = 4096, 16, 8
VOLUME = "/dev/mapper/volume"
# On so small a disk the data comes last, after room for the tags of 16 MiB.
TAGS_BEFORE_DATA = (16 << 20) // SECTOR * TAG

FORMAT = """
        unload
        scratch_loop 2M
        luks_format --cipher xymmer-sanse-plain64 --integrity aead --key-size 256 \\
            --sector-size 4096 --offset 1024 --volume-key-file key $disk
        cryptsetup open -d passphrase $disk volume
        drivers xymmer_sanse >out/drivers
"""


def sealed(number, plaintext):
    position = (number * SECTOR // 512).to_bytes(8, "little")
    iv = position + bytes(8)
    return sanse.encrypt(KEY, iv, position + iv, plaintext)


@on(STOCK + EACH_CRYPTSETUP[1:], quick=EACH_ARCH)
async def test_altered_and_swapped_sectors_fail_alone(guest):
    """The disk is altered after the second open, whose replay of the journal would fix it."""
    plaintext = message(WRITTEN * SECTOR)
    result = await guest.run(
        f"""{FORMAT}
        dd if=plaintext of={VOLUME} bs={len(plaintext)} oflag=direct conv=fsync
        cryptsetup close volume
        cryptsetup open -d passphrase $disk volume
        data=$(($(blockdev --getsize64 $disk) - $(blockdev --getsize64 {VOLUME})))
        tags=$((data - {TAGS_BEFORE_DATA}))
        get() {{ dd if=$disk iflag=skip_bytes skip=$1 bs=$2 count=1; }}
        put() {{ dd of=$disk oflag=seek_bytes seek=$1 conv=notrunc,fsync; }}
        flip() {{ printf "\\\\$(printf %o $(($(get $1 1 | od -An -tu1) ^ 1)))" | put $1; }}
        swap() {{ get $1 $3 >first; get $2 $3 | put $1; put $2 <first; }}
        get $data {len(plaintext)} >out/data
        get $tags {WRITTEN * TAG} >out/tags

        flip $((data + 2 * {SECTOR} - 1))
        flip $((tags + 3 * {TAG}))
        swap $((data + 5 * {SECTOR})) $((data + 6 * {SECTOR})) {SECTOR}
        swap $((tags + 5 * {TAG})) $((tags + 6 * {TAG})) {TAG}
        for n in $(seq 0 {WRITTEN - 1}); do
            dd if={VOLUME} of=out/$n bs={SECTOR} skip=$n count=1 iflag=direct ||
                echo $n >>out/failed
        done
        """,
        {"key": KEY, "plaintext": plaintext},
        expected_warnings=["INTEGRITY AEAD ERROR"],
    )
    assert drivers_in_use(result) == SANSE.drivers(guest)[:1]
    failed = list(map(int, result.text("failed").split()))
    assert failed == [1, 3, 5, 6]
    for n in range(WRITTEN):
        sector = plaintext[n * SECTOR :][:SECTOR]
        stored = result.bytes("data")[n * SECTOR :][:SECTOR] + result.bytes("tags")[n * TAG :][:TAG]
        assert stored == sealed(n, sector)
        assert result.bytes(str(n)) == (b"" if n in failed else sector)


@on(STOCK, quick=EACH_ARCH)
async def test_a_page_that_changes_during_a_write_keeps_a_valid_tag(guest):
    result = await guest.run(
        f"""{FORMAT}
        cryptsetup refresh -d passphrase --perf-same_cpu_crypt volume
        changing_pages {VOLUME} 50 >out/damaged
        """,
        {"key": KEY},
    )
    assert int(result.text("damaged")) == 0


@on(STOCK, quick=EACH_ARCH[-1:])
async def test_fio_verifies_and_every_sector_takes_the_fast_path(guest):
    """The last request, from AF_ALG, shows that the probe would have seen the slow one."""
    result = await guest.run(
        f"""{FORMAT}
        mkdir trace; mount -t tracefs tracefs trace
        trap 'echo 0 >trace/events/kprobes/enable; : >trace/kprobe_events; umount trace' EXIT
        echo p:slow xymmer_sanse:sanse_crypt_scattered >trace/kprobe_events
        echo 1 >trace/events/kprobes/enable
        fio --name=mixed --filename={VOLUME} --rw=randwrite --bsrange=4k-64k --direct=1 \\
            --ioengine=libaio --iodepth=8 --verify=crc32c --verify_fatal=1 --loops=2 --thread \\
            --output=out/fio
        cat trace/kprobe_profile >out/sectors
        kcapi-enc -e -c 'sanse(xymmer)' --iv {bytes(16).hex()} --aad 01 --taglen 16 --keyfd 3 \\
            -i key -o sealed 3<key
        cat trace/kprobe_profile >out/control
        """,
        {"key": KEY},
    )
    assert "err= 0" in result.text("fio") and "READ:" in result.text("fio")
    assert [result.text(name).split()[1] for name in ("sectors", "control")] == ["0", "1"]
