# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-open against dm-crypt. tests/system/test_standby.py has it below a whole system."""

import re

import pytest

from guest.disk_tools import programs
from guest.machines import PYTHON, on

MYSTRIUM = "-c xymmer-mystrium-plain64"
PRELUDE = """
        chmod 755 mystrium-open
        format() { luks_format --luks2-keyslots-size 256k --offset 1024 "$@"; }
        serve() { ./mystrium-open -d passphrase "$@" $disk volume; }
        attach() { cryptsetup open -d passphrase $disk volume; }
        close() { cryptsetup close volume; while pidof mystrium-open; do sleep 0.1; done; }
        volume=/dev/mapper/volume
        nbd() { echo /sys/block/dm-*/slaves/nbd* | sed 's,.*/,,'; }
"""


def run(guest, script, **options):
    return guest.run(PRELUDE + script, programs(), **options)


@on(PYTHON)
@pytest.mark.parametrize("sector", [512, pytest.param(4096, marks=pytest.mark.deep)])
async def test_both_ways(guest, sector):
    """The disk has grown by an odd amount, and some requests are longer than a worker holds."""
    result = await run(
        guest,
        f"""
        scratch_loop 2560K
        format {MYSTRIUM} --sector-size {sector} $disk
        head -c 2097152 /dev/urandom >first; head -c 2097152 /dev/urandom >second
        attach; dd if=first of=$volume bs=1M conv=fsync; close
        truncate -s $((2560 * 1024 + 512)) ${{disk##*/}}; losetup -c $disk

        serve
        cmp -n 2097152 first $volume
        blockdev --getss --getsize64 $volume >out/sizes
        cmp -n 1048576 /dev/zero /dev/$(nbd)
        cat /run/mystrium-standby/volume /proc/$(pidof mystrium-open)/status >out/state
        cut -d ' ' -f 41 /proc/$(pidof mystrium-open)/task/*/stat >out/policies
        for signal in HUP TERM STOP CONT; do killall -$signal mystrium-open; done
        dd if=second of=$volume bs=64k count=16 oflag=direct
        echo 1024 >/sys/block/$(nbd)/queue/max_sectors_kb
        dd if=second of=/dev/$(nbd) bs=1M skip=1 seek=2 count=1 oflag=direct conv=fsync
        dd if=/dev/$(nbd) bs=1M skip=1 count=2 iflag=direct | cmp - second
        close
        [ ! -e /run/mystrium-standby/volume ]

        truncate -s 2560K ${{disk##*/}}; losetup -c $disk
        attach; cmp second $volume
        """,
        expected_warnings=[r"nbd\d+: shutting down sockets"],
    )
    assert result.text("sizes").split() == [str(sector), str((2 << 20) + 512 // sector * 512)]
    state = result.text("state")
    assert "cipher: xymmer-mystrium-plain64\n  device: /dev/loop" in state
    locked, resident = (int(re.search(rf"Vm{name}:\s*(\d+)", state)[1]) for name in ("Lck", "RSS"))
    assert resident - 100 < locked < 16_000
    assert set(result.text("policies").split()) == {"2"}  # SCHED_RR


@on(PYTHON, quick=[])
async def test_flushes_discards_and_errors_are_passed_on(guest):
    result = await run(
        guest,
        f"""
        scratch_loop 8M
        dmsetup create below --table "0 16384 linear $disk 0"
        loop=${{disk##*/}} disk=/dev/mapper/below
        field() {{ awk "{{ print \\$$1 }}" /sys/block/$loop/stat; }}
        format {MYSTRIUM} --sector-size 4096 $disk
        serve
        errors blkdiscard $volume >out/refusal
        close
        serve --allow-discards
        cat /sys/block/$(nbd)/queue/fua /sys/block/$(nbd)/queue/write_cache >out/queue
        dd if=/dev/urandom of=$volume bs=1M count=4 oflag=direct
        flushes=$(field 16) blocks=$(stat -c %b $loop)
        dd if=/dev/null of=$volume conv=fsync
        [ $(field 16) -gt $flushes ]
        blkdiscard -o 1M -l 1M $volume
        [ $(stat -c %b $loop) = $((blocks - 2048)) ]
        cryptsetup isLuks $disk

        printf '0 2048 linear /dev/%s 0\\n2048 14336 error\\n' $loop | dmsetup load below
        dmsetup resume below
        fails 1 dd if=$volume of=/dev/null bs=4k skip=200 count=1 iflag=direct
        fails 1 dd if=/dev/zero of=$volume bs=4k seek=200 count=1 oflag=direct
        dd if=$volume of=/dev/null bs=4k count=1 iflag=direct
        close
        """,
        expected_warnings=("mystrium-open: .* at byte 819200", "nbd\\d", "I/O error"),
    )
    assert "not supported" in result.text("refusal")
    assert result.text("queue").splitlines() == ["1", "write back"]
    assert "cannot read at" in result.dmesg and "cannot write at" in result.dmesg


@on(PYTHON, quick=[])
async def test_refusals_leave_nothing(guest):
    result = await run(
        guest,
        f"""
        scratch_loop 8M
        format -c xymmer-sanse-plain64 -s 256 --integrity aead --sector-size 4096 $disk
        errors serve >out/tags
        serve --readonly
        [ $(blockdev --getro $volume) = 1 ]
        cmp -n 65536 /dev/zero $volume
        errors serve --readonly >out/twice
        close

        format {MYSTRIUM} $disk
        echo wrong >wrong
        fails 2 ./mystrium-open -d wrong $disk volume
        errors ./mystrium-open -d passphrase $disk a/b >out/name
        errors ./mystrium-open {MYSTRIUM} -h sha256 -o 2048 $disk volume <wrong >out/noise
        errors env PATH=/none ./mystrium-open -d passphrase $disk volume >out/dmsetup
        attach
        errors ./mystrium-open -d passphrase $disk other >out/busy
        close
        until ! cat /sys/block/nbd*/pid; do sleep 1; done
        """,
        expected_warnings=("nbd\\d", "I/O error"),
    )
    causes = {"tags": "Give --readonly", "twice": "exists", "name": "without /"}
    causes |= {"noise": "could destroy", "dmsetup": "cannot run dmsetup", "busy": "open elsewhere"}
    assert all(cause in result.text(name) for name, cause in causes.items())
