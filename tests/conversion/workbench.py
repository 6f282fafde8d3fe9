# SPDX-License-Identifier: GPL-2.0-only
"""An image to convert, and the judges of what becomes of it, which share no code with the
converter: stock cryptsetup, e2fsprogs and mystrium-rescue."""

import base64
import io
import itertools
import json
import random
import shutil
import subprocess
import sys
import zlib
from unittest import mock

from without_kernel import SectorCipher

from mystrium_tools import commands
from mystrium_tools.base import process
from mystrium_tools.base.user import User

MIB = 1 << 20
MARKER = b"TOPSECRET"
CHEAP_KDF = "--pbkdf", "pbkdf2", "--pbkdf-force-iterations", "1000"


def run(*command, good=(0,), stdin=b""):
    result = subprocess.run(list(map(str, command)), input=stdin, capture_output=True)
    assert result.returncode in good, (command, result.stdout[-2000:], result.stderr)
    return result


class Workbench:
    def __init__(self, folder, rescue):
        self.folder, self.rescue = folder, rescue
        self.image, self.backups, self.key = (folder / n for n in ("image", "backups", "key"))
        self.key.write_bytes(b"secret")
        self.files = {}
        self.said, self.printed = "", b""

    def make_ext4(self, path, size, file_sizes, *options):
        """The first file is deleted, so that the others lie further up, and it leaves remains."""
        rng, source = random.Random(size), self.folder / "files"
        source.mkdir()
        for number, length in enumerate(file_sizes):
            pieces = (MARKER + rng.randbytes(512 - len(MARKER)) for _ in range(length // 512))
            self.files[f"f{number}"] = b"".join(pieces)
            (source / f"f{number}").write_bytes(self.files[f"f{number}"])
        path.write_bytes(b"")
        run("mkfs.ext4", "-qF", "-m0", "-N64", "-b4096", *options, path, f"{size // 1024}k")
        script = "".join(f"write {source / name} {name}\n" for name in self.files) + "rm f0\n"
        run("debugfs", "-w", path, stdin=script.encode())
        del self.files["f0"]
        shutil.rmtree(source)

    def make_plain(self, size=44 * MIB, *options):
        """Its files reach into the 16 MiB that it must give up."""
        self.make_ext4(self.image, size, (size - 14 * MIB, MIB, MIB // 2, 4096), *options)

    def make_sparse(self, path, size):
        """It has a journal, and its files lie between long runs of free space."""
        self.make_ext4(path, size, (size * 3 // 8, MIB, MIB // 2), "-Jsize=4")

    def make_luks(self, *options, header_size=4 * MIB, size=8 * MIB, block_size=4096, fill=None):
        plain, key = self.folder / "plain", random.Random(1).randbytes(64)
        sizes = MIB, size // 2, size // 8
        if fill:
            fill(plain, size)
        else:
            self.make_ext4(plain, size, sizes, "-O^has_journal", f"-b{block_size}")
        (self.folder / "volume-key").write_bytes(key)
        sector_size = 4096 if "--sector-size=4096" in options else 512
        segment = {"encryption": "aes-xts-plain64", "sector_size": sector_size, "iv_tweak": 0}
        data = SectorCipher(segment, key).encrypt(0, plain.read_bytes())
        self.image.write_bytes(bytes(header_size) + data)
        layout = f"--offset={header_size // 512}", f"--sector-size={sector_size}"
        key_file = f"--volume-key-file={self.folder / 'volume-key'}"
        self.cryptsetup("luksFormat", *CHEAP_KDF, *layout, key_file, *options)

    def cryptsetup(self, action, *options, key=None, **settings):
        command = "cryptsetup", "-q", "-d", key or self.key, *action.split(), self.image
        return run(*command, *options, **settings)

    def metadata(self):
        return json.loads(run("cryptsetup", "luksDump", "--dump-json-metadata", self.image).stdout)

    def convert(self, *options, keys=None, answers=b""):
        """Run mystrium-convert in this process. Return its status; self.said has its output."""
        arguments = ["--pbkdf-memory=32", "--pbkdf-force-iterations=4", *options, self.image]
        arguments += ["--backup-dir", self.backups]
        arguments += [f"--key-file={key}" for key in ([self.key] if keys is None else keys)]
        output, printed = io.StringIO(), io.TextIOWrapper(io.BytesIO(), write_through=True)
        with (
            mock.patch.object(sys, "stdout", printed),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(answers))),
            mock.patch.object(sys, "stderr", output),
            mock.patch.object(User, "write", lambda _, text: output.write(text)),
            mock.patch.object(process, "prepare"),
            mock.patch("os.geteuid", lambda: 0),
        ):
            status = commands.main(["mystrium", "convert", *map(str, arguments)])
        self.said, self.printed = output.getvalue(), printed.buffer.getvalue()
        return status

    def read_backups(self):
        return {path.name: path.read_bytes() for path in self.backups.glob("*")}

    def restore(self, image, backups):
        self.image.write_bytes(image)
        shutil.rmtree(self.backups, ignore_errors=True)
        self.backups.mkdir()
        for name, content in backups.items():
            (self.backups / name).write_bytes(content)

    def signature(self):
        return run("blkid", "-p", "-ovalue", "-sTYPE", self.image, good=(0, 2)).stdout.strip()

    def assert_files_in(self, file_system):
        run("e2fsck", "-fn", file_system)
        script = "".join(f"dump {name} {self.folder / name}\n" for name in self.files)
        run("debugfs", file_system, stdin=script.encode())
        for name, content in self.files.items():
            is_intact = (self.folder / name).read_bytes() == content
            assert is_intact, f"{name} has changed"
            (self.folder / name).unlink()

    def assert_rescue_reads(self, *options):
        rescued = self.folder / "rescued"
        rescued.unlink(missing_ok=True)
        run(self.rescue, "-d", self.key, *options, self.image, rescued)
        self.assert_files_in(rescued)

    def skipped(self):
        """What the header lists as not yet cleared, as slices of the image."""
        metadata = self.metadata()
        offset = int(metadata["segments"]["0"]["offset"])
        lists = (token["skipped"] for token in metadata["tokens"].values() if "skipped" in token)
        steps = b"".join(zlib.decompress(base64.b64decode(text)) for text in lists).split()
        edges = [offset + 512 * edge for edge in itertools.accumulate(map(int, steps))]
        return list(map(slice, edges[::2], edges[1::2]))

    def assert_converted(self, cipher="xymmer-mystrium-plain64"):
        if cipher == "none":
            assert self.signature() == b"ext4" and b"SKUL\xba\xbe" not in self.image.read_bytes()
            return self.assert_files_in(self.image)
        metadata = self.metadata()
        (segment,) = metadata["segments"].values()
        assert (segment["encryption"], segment["size"]) == (cipher, "dynamic")
        assert "requirements" not in metadata["config"] and len(metadata["digests"]) == 1
        assert "mystrium-convert" not in [token["type"] for token in metadata["tokens"].values()]
        self.assert_rescue_reads()
        backups = self.read_backups()
        uuid = run("cryptsetup", "luksUUID", self.image).stdout.decode().strip()
        assert [name for name in backups if name.startswith(uuid)] == [f"{uuid}.header"]
        image = bytearray(self.image.read_bytes())
        for part in self.skipped():
            image[part] = bytes(part.stop - part.start)
        assert not any(MARKER in content for content in (image, *backups.values()))
        return None
