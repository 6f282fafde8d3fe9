# SPDX-License-Identifier: GPL-2.0-only
"""Half-converted images, as the host's cryptsetup leaves them. It has AES without the kernel."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

MIB = 1 << 20
COPY_SIZE, BINARY_SIZE = 16384, 4096
SEQUENCE, CHECKSUM = slice(16, 24), slice(448, 512)
CRYPTSETUP = shutil.which("cryptsetup", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
CHEAP_KDF = "--pbkdf pbkdf2 --pbkdf-force-iterations 1000"
REENCRYPT = "reencrypt --force-offline-reencrypt"


def numbered(size):
    """No two sectors are alike, and none looks like noise."""
    return b"".join(b"%511d\n" % number for number in range(size // 512))


def cryptsetup(arguments):
    subprocess.run([CRYPTSETUP, "-q", "-d", "passphrase", *arguments.split()], check=True)


def resume_until(call, count, options=""):
    """Kill a reencryption as it enters that call. Return whether it got so far."""
    strace = f"strace -o /dev/null -e trace={call} -e inject={call}:signal=KILL:when={count}"
    resume = f"{CRYPTSETUP} -q -d passphrase {REENCRYPT} --resume-only {options} image"
    status = subprocess.run(f"{strace} {resume}".split()).returncode
    assert status in (0, -9)
    return bool(status)


def make_luks2(plaintext, options=""):
    """In ./image, with a header of 2 MiB."""
    Path("image").write_bytes(plaintext)
    cryptsetup(f"{REENCRYPT} --encrypt {CHEAP_KDF} --header new --offset 0 {options} image")
    header = Path("new").read_bytes()[: 2 * MIB].ljust(2 * MIB, b"\0")
    Path("new").unlink()
    Path("image").write_bytes(header + Path("image").read_bytes())
    fields = metadata("image")
    fields["segments"]["0"]["offset"] = str(2 * MIB)
    fields["config"]["keyslots_size"] = str(2 * MIB - 2 * COPY_SIZE)
    write_metadata("image", fields)


def metadata(path):
    """That of the first copy."""
    with Path(path).open("rb") as file:
        return json.loads(file.read(COPY_SIZE)[BINARY_SIZE:].partition(b"\0")[0])


def write_metadata(path, fields):
    """To both copies, with the first one's sequence number."""
    with Path(path).open("r+b") as file:
        copies = [bytearray(file.read(COPY_SIZE)) for _ in range(2)]
        file.seek(0)
        for copy in copies:
            copy[BINARY_SIZE:] = json.dumps(fields).encode().ljust(COPY_SIZE - BINARY_SIZE, b"\0")
            copy[SEQUENCE], copy[CHECKSUM] = copies[0][SEQUENCE], bytes(64)
            copy[CHECKSUM] = hashlib.sha256(copy).digest().ljust(64, b"\0")
            file.write(copy)


def overwrite(path, offset, content):
    with Path(path).open("r+b") as file:
        os.pwrite(file.fileno(), content, offset)


def hotzone(fields):
    segments = fields["segments"].values()
    return next((s for s in segments if "in-reencryption" in s.get("flags", ())), None)


def resilience(fields):
    return next(s["area"] for s in fields["keyslots"].values() if s["type"] == "reencrypt")
