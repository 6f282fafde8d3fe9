# SPDX-License-Identifier: GPL-2.0-only
"""Runs mystrium-rescue on the host, without root."""

import os
import subprocess
from pathlib import Path

from rescue_volumes import LUKS2_OFFSET, PLAINTEXT

FAILED, WRONG_KEY, INCOMPLETE = 1, 2, 3
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
# The tool leaves by exit() with memory in use.
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0:exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}
DATA = LUKS2_OFFSET * 512
NOISE = "looks like noise"


class Tool:
    """Runs a build in the current directory, into which it copies the files that are named."""

    def __init__(self, program, written):
        self.program, self.written = program, written

    def put(self, name, data):
        """Even a writable file must stay as it is."""
        Path(name).write_bytes(data)
        Path(name).chmod(0o666)

    def start(self, arguments, wrapper="", **options):
        for word in arguments.split() if self.written else ():
            if (self.written.directory / "out" / word).is_file() and not Path(word).exists():
                self.put(word, self.written.bytes(word))
        command = [*wrapper.split(), self.program, *arguments.split()]
        return subprocess.Popen(command, env=os.environ | ENVIRONMENT, **NOBODY, **options)

    def run(self, arguments, stdin=b"", **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.start(arguments, **pipes | options)
        stdout, stderr = process.communicate(stdin, timeout=120)
        return process.returncode, stdout, stderr.decode()

    def decrypt(self, arguments, stdin=b"", **options):
        status, stdout, stderr = self.run(f"{arguments} -", stdin, **options)
        assert status == 0, stderr
        # PLAINTEXT is random, so it draws the warning.
        assert stderr.count("\n") == stderr.count(NOISE) == PLAINTEXT.startswith(stdout[:512])
        return stdout

    def refuses(self, arguments, cause, status=FAILED, **options):
        before = {path: path.read_bytes() for path in Path().iterdir()}
        actual, stdout, stderr = self.run(arguments, **options)
        assert actual == status, stderr
        assert cause in stderr, stderr
        assert not stdout
        assert Path("output") in before or not Path("output").exists()
        assert all(path.read_bytes() == data for path, data in before.items())
