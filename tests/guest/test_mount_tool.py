# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-mount against dm-crypt: what one writes, the other reads."""

import hashlib
import re
import struct

import pytest

from guest.disk_tools import programs
from guest.machines import PYTHON, on
from guest.samples import KEY, message

MYSTRIUM = "-c xymmer-mystrium-plain64"
PRELUDE = """
        chmod 755 mystrium-mount mystrium-rescue
        modprobe fuse
        trap 'umount /mnt $PWD/plain || :' EXIT
        format() { luks_format --luks2-keyslots-size 256k --offset 1024 "$@"; }
        show() { ./mystrium-mount -d passphrase "$@" plain; }
        ended() { while pidof mystrium-mount >/dev/null; do sleep 0.1; done; }
        hide() { umount plain; ended; [ ! -e plain ]; }
        attach() { cryptsetup open -d passphrase $disk volume; }
        volume=/dev/mapper/volume
"""


def run(guest, script, files=None, **options):
    return guest.run(PRELUDE + script, programs() | (files or {}), **options)


@on(PYTHON)
@pytest.mark.parametrize(
    "options",
    [
        f"{MYSTRIUM} --sector-size 4096",
        pytest.param("-c mysterion-xts-plain64 -s 256 --sector-size 512", marks=pytest.mark.deep),
        pytest.param("-c mystrium --sector-size 512", marks=pytest.mark.deep),
        pytest.param("-c aes-xts-plain64 -s 512 --sector-size 4096", marks=pytest.mark.deep),
        pytest.param("-c aes-cbc-essiv:sha256 --sector-size 512", marks=pytest.mark.deep),
        pytest.param("-c xchacha12,aes-adiantum-plain64 -s 256", marks=pytest.mark.deep),
    ],
    ids=["mystrium", "mysterion", "bare", "aes-xts", "aes-essiv", "adiantum"],
)
async def test_both_ways(guest, options):
    """The jobs run side by side, and neither their blocks nor their ranges are whole sectors."""
    result = await run(
        guest,
        f"""
        scratch_loop 1M
        format {options} $disk
        jobs="--name=odd --rw=randwrite --bs=3000 --size=120000 --numjobs=4 --thread
            --offset_increment=120000 --verify=crc32c --verify_fatal=1 --fallocate=none"
        attach
        fio $jobs --filename=$volume --end_fsync=1 --output=log
        sha256sum <$volume >out/kernel
        cryptsetup close volume

        show --write $disk
        sha256sum <plain >out/tool
        fio $jobs --filename=plain --verify_only --output=log
        fio $jobs --filename=plain --verify_pattern=0x5aa5 --fsync=8 --output=log
        sha256sum <plain >out/changed
        hide
        attach
        fio $jobs --filename=$volume --verify_pattern=0x5aa5 --verify_only --output=log
        sha256sum <$volume >out/changed-kernel
        """,
    )
    assert result.text("tool") == result.text("kernel") != result.text("changed")
    assert result.text("changed") == result.text("changed-kernel")


@pytest.mark.deep
@on(PYTHON)
async def test_killed_during_writes(guest):
    """A synced write is there, and no sector is torn: the new bytes just end somewhere."""
    size, rounds = 1 << 20, 3
    versions = [message(size + n)[n:] for n in range(rounds + 1)]
    result = await run(
        guest,
        f"""
        scratch_loop 1536K
        format {MYSTRIUM} --sector-size 4096 $disk
        for n in $(seq {rounds}); do
            attach; dd if=0 of=$volume bs=1M conv=fsync; cryptsetup close volume
            strace -f -e trace=fdatasync -o out/trace ./mystrium-mount -d passphrase \\
                --write --foreground $disk plain >advice &
            until [ -s advice ]; do sleep 0.1; done
            dd if=$n of=plain bs=5000 count=1 conv=notrunc,fsync
            dd if=$n of=plain bs=333 conv=notrunc &
            until cmp -sn $((n * 20000)) $n plain; do :; done
            killall -KILL mystrium-mount
            wait
            umount plain; rm advice plain
            attach; cat $volume >out/$n; cryptsetup close volume
        done
        """,
        {str(n): version for n, version in enumerate(versions)},
    )
    assert re.search(r"fdatasync\(\d+\) += 0", result.text("trace"))
    for n in range(1, rounds + 1):
        found = result.bytes(str(n))
        end = next(at for at in range(size) if found[at] != versions[n][at])
        assert n * 20000 <= end and found[end:] == versions[0][end:]


TYPIST = b"""
import os, pty, signal, sys
child, terminal = pty.fork()
if not child:
    os.execv(sys.argv[1], sys.argv[1:])
def await_text(text, seen=b""):
    while text not in seen:
        seen += os.read(terminal, 4096)
await_text(b"passphrase: ")
os.write(terminal, b"secret\\n")
await_text(b"umount")
os.stat("plain")
os.kill(child, signal.SIGTERM)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@on(PYTHON)
async def test_it_cleans_up_at_a_signal_after_a_typed_passphrase(guest):
    result = await run(
        guest,
        f"""
        scratch_loop 1M
        format {MYSTRIUM} $disk
        mkdir -p /dev/pts; mount -t devpts none /dev/pts
        python3 typist ./mystrium-mount --foreground $disk plain
        umount /dev/pts
        ls >out/left
        """,
        {"typist": TYPIST},
    )
    assert "plain" not in result.text("left").split()


@on(PYTHON)
async def test_a_signal_waits_for_the_file_system_to_be_unmounted(guest):
    result = await run(
        guest,
        f"""
        scratch_loop 5M
        format {MYSTRIUM} $disk
        show --write $disk
        daemon=$(pidof mystrium-mount)
        head -c1 /proc/$daemon/cmdline >out/first-character
        mkfs.ext4 -q plain
        mount -o loop plain /mnt
        for signal in TERM HUP INT TERM; do
            kill -$signal $daemon
            sleep 0.3
            echo $signal >>/mnt/signals
            sync /mnt/signals
        done
        umount /mnt
        ended
        [ ! -e plain ]
        ./mystrium-rescue -d passphrase $disk copy
        dumpe2fs -h copy >out/superblock
        debugfs -R 'cat signals' copy >out/signals
        """,
    )
    assert result.text("signals").split() == ["TERM", "HUP", "INT", "TERM"]
    assert "has_journal" in result.text("superblock")
    assert "needs_recovery" not in result.text("superblock")
    assert result.text("first-character") == "@", "systemd's final kill spares only such processes"


@on(PYTHON)
async def test_a_half_converted_volume_with_a_bad_sector(guest):
    """It goes from AES to Adiantum, and has stopped in a hotzone, which is unreadable in place."""
    data = message(768 << 10)
    result = await run(
        guest,
        """
        scratch_loop 2816K
        image=${disk##*/}
        luks_format --offset 4096 -c aes-xts-plain64 --sector-size 512 $disk
        attach; dd if=data of=$volume bs=1M conv=fsync; cryptsetup close volume
        offline="-q -d passphrase --force-offline-reencrypt --resilience journal"
        cryptsetup reencrypt $offline --init-only -c xchacha12,aes-adiantum-plain64 -s 256 \\
            --sector-size 4096 --pbkdf pbkdf2 --pbkdf-force-iterations 1000 $disk
        fails 137 strace -o trace -e trace=fdatasync -e inject=fdatasync:signal=KILL:when=2 \\
            cryptsetup reencrypt $offline --hotzone-size 256k $disk
        cryptsetup luksDump $disk >out/header
        dmsetup create worn <<-END
        0 4616 linear $disk 0
        4616 8 error
        4624 1008 linear $disk 4624
        END
        md5sum $image >sum
        show /dev/mapper/worn
        dd if=plain of=out/odd bs=3000 iflag=direct
        cat plain >out/whole
        hide
        dmsetup remove worn
        md5sum -c sum
        """,
        {"data": data},
        expected_warnings=["I/O error"],
    )
    assert "in-reencryption" in result.text("header")
    assert result.bytes("odd") == result.bytes("whole") == data


def stamped_device():
    """Its redo log, at 2048, puts the zeros at 3072 in the place of the stamp."""
    index = struct.pack(">4Q", 0, 1024, 3072, 512).ljust(1024, b"\0")
    digest = hashlib.sha256(index + bytes(512)).hexdigest()
    text = f"mystrium-convert was interrupted: run it again\nversion 2\nlog 2048 {digest}\n"
    return (bytes(1024 + 0x68) + text.encode()).ljust(2048, b"\0") + index + bytes(1024)


LOCKER = b"""
import fcntl, subprocess, sys
with open(sys.argv[1], "r+b") as device:
    fcntl.fcntl(device, fcntl.F_OFD_SETLK, fcntl.F_WRLCK.to_bytes(32, "little"))
    sys.exit(subprocess.call(sys.argv[2:]))
"""

REFUSALS = {
    "errors python3 locker $disk ./mystrium-mount -d passphrase $disk plain": "mystrium-convert",
    "show $disk >advice; errors python3 locker $disk true; hide": "BlockingIOError",
    "errors show --write unwiped": "first finish with what began that",
    "errors show --write stamped": "first finish with what began that",
    "attach; errors show --write $disk; cryptsetup close volume": "open elsewhere",
    "errors show --write ${disk##*/}": "open elsewhere",
    "show $disk >advice; errors ./mystrium-mount -d passphrase --write $disk other; hide": (
        "open elsewhere"
    ),
    "show $disk >advice; errors dd if=key of=plain conv=notrunc; hide": "Read-only",
    "show --write $disk >advice; errors cp key plain; hide": "not permitted",
    "show --write $disk >advice; errors dd if=key of=plain seek=1024 conv=notrunc; hide": (
        "No space left"
    ),
    "show $disk >advice; ls -l plain; killall -KILL mystrium-mount; ended; errors show $disk; "
    "umount plain; rm plain": "left from a run that was killed",
    "errors ./mystrium-mount -d passphrase $disk key": "is not an empty file",
    "errors ./mystrium-mount -d key $disk plain": "wrong passphrase",
    f"errors ./mystrium-mount {MYSTRIUM} -d key -o 1024 --write $disk plain": "could destroy",
    "errors show --write halfway": "mid-reencryption",
    "errors show --write --header backup halfway": "--write does not work on a volume in mid-",
    "errors show --write tagged": "integrity tags",
}


@on(PYTHON)
async def test_refusals(guest):
    commands = "".join(f"{{ {command}; }} >out/{n}\n" for n, command in enumerate(REFUSALS))
    result = await run(
        guest,
        f"""
        scratch_loop 1M
        format {MYSTRIUM} $disk
        truncate -s 4M halfway tagged
        luks_format --offset 4096 {MYSTRIUM} halfway
        cryptsetup luksHeaderBackup halfway --header-backup-file backup
        cryptsetup reencrypt -q --init-only -d passphrase -c aes-xts-plain64 --pbkdf pbkdf2 \\
            --pbkdf-force-iterations 1000 --force-offline-reencrypt halfway
        format {MYSTRIUM} --integrity hmac-sha256 --integrity-no-wipe tagged
        cp backup unwiped; truncate -s 4M unwiped
        echo '{{"type": "mystrium-convert", "keyslots": []}}' | cryptsetup token import unwiped
        md5sum $disk halfway stamped tagged key >sums
        {commands}
        md5sum -c sums
        [ ! -e plain ] && [ ! -e other ]
        ./mystrium-mount -d key $disk plain || echo $? >out/status
        """,
        {"key": KEY, "locker": LOCKER, "stamped": stamped_device()},
    )
    for n, cause in enumerate(REFUSALS.values()):
        assert cause in result.text(str(n))
    assert result.text("status") == "2\n"


@on(PYTHON)
async def test_a_user_follows_the_advice_without_root(guest):
    result = await run(
        guest,
        f"""
        truncate -s 3M image
        format {MYSTRIUM} image
        cryptsetup open -d passphrase image volume
        mkdir tree; cp key tree; mkfs.ext4 -q -O ^has_journal -d tree $volume
        cryptsetup close volume
        unload

        trap 'rm -r /etc/mtab /etc/passwd /tmp/home' EXIT
        echo nobody:x:65534:65534::/:/bin/sh >/etc/passwd
        chmod 666 /dev/fuse; chmod u+s /usr/bin/fusermount3; ln -s /proc/mounts /etc/mtab
        mkdir -p /tmp/home; cp image passphrase mystrium-mount /tmp/home
        chown -R 65534 /tmp/home
        user() {{ (cd /tmp/home; start-stop-daemon -S -c nobody -n none -a /bin/sh -- -ec "$1"); }}
        user "./mystrium-mount -d passphrase image \\"it's here\\"" >out/advice
        user "stat -c '%a %u' it*" >out/mode
        fails 1 cat /tmp/home/it*
        daemon=/proc/$(pidof mystrium-mount)
        grep VmLck $daemon/status >out/locked
        stat -c %u $daemon/mem >out/owner
        user "$(grep fuse2fs out/advice); cat files/key" | tail -c 32 >out/key
        user "$(grep -m1 fusermount3 out/advice); sleep 1; $(tail -n 1 out/advice)"
        ended
        ls /tmp/home >out/left
        """,
        {"key": KEY},
    )
    assert result.bytes("key") == KEY
    assert result.text("mode") == "400 65534\n"
    assert int(result.text("locked").split()[1]) >= 8
    assert result.text("owner") == "0\n", "only a process that cannot dump core is root's in /proc"
    assert "it's here" not in result.text("left")


@on(PYTHON)
async def test_the_far_end_of_a_large_disk_with_a_bad_sector(guest):
    """The disk is zeros, but for a mebibyte at each end, the second of which has an error."""
    last = (3 << 40) // 512 - 2048
    result = await run(
        guest,
        f"""
        scratch_loop 2M
        table() {{
            echo "0 2048 linear $disk 0
                2048 {last - 2048} zero
                {last} 80 linear $disk 2048
                {last + 80} 1 $1
                {last + 81} 1967 linear $disk 2129"
        }}
        table "linear $disk 2128" | dmsetup create large
        format {MYSTRIUM} --sector-size 4096 /dev/mapper/large
        cryptsetup open -d passphrase /dev/mapper/large volume
        dd if=data of=$volume bs=4096 seek={(last - 1024) // 8} conv=fsync
        cryptsetup close volume
        table error | dmsetup reload large; dmsetup resume large

        show /dev/mapper/large
        dd if=plain of=out/read bs=4096 skip={(last - 1024) // 8} count=32 conv=noerror,sync \\
            2>out/errors || :
        dd if=plain of=/dev/null bs=1M count=32
        grep VmHWM /proc/$(pidof mystrium-mount)/status >out/memory
        hide
        """,
        {"data": message(32 * 4096)},
        expected_warnings=["I/O error"],
    )
    data = message(32 * 4096)
    assert result.bytes("read") == data[: 10 * 4096] + bytes(4096) + data[11 * 4096 :]
    assert result.text("errors").count("Input/output error") == 1
    assert int(result.text("memory").split()[1]) < 24 << 10


@on(PYTHON)
async def test_a_journal_that_was_not_replayed(guest):
    """Each copy is the disk after a crash. The writes go around the journal several times."""
    result = await run(
        guest,
        """
        scratch_loop 36M
        format -c xymmer-sanse-plain64 --integrity aead -s 256 --sector-size 512 \\
            --integrity-no-wipe $disk
        attach
        # They straddle the end of dm-integrity's first area.
        at=$((16 * 2048 - 96))
        for count in 704 3 130 260 17 500 90 333 1; do
            head -c $((count * 512)) /dev/urandom >data
            dd if=data of=$volume bs=$((count * 512)) seek=$((at * 512)) conv=fsync \\
                oflag=direct,seek_bytes
            cp ${disk##*/} crashed
            dd if=data of=expected conv=notrunc
            show crashed
            dd if=plain skip=$((at * 512)) bs=$((704 * 512)) count=1 iflag=direct,skip_bytes |
                cmp - expected
            hide
        done
        # Without its journal, the last write is not there.
        dd if=/dev/zero of=crashed seek=1032 count=1 conv=notrunc
        show crashed 2>out/warning
        dd if=plain of=out/outdated skip=$at count=1 iflag=direct
        errors dd if=plain of=/dev/null count=1 iflag=direct >out/unwritten
        hide
        cp data out
        """,
        expected_warnings=["INTEGRITY AEAD ERROR", "I/O error"],
    )
    assert "cannot use the journal (it is damaged)" in result.text("warning")
    assert result.bytes("outdated") != result.bytes("data")
    assert "Input/output error" in result.text("unwritten")
