# SPDX-License-Identifier: GPL-2.0-only
"""Runs inside running_pi.py's chroot: finish() of one module of root/, up to a power cut."""

import importlib
import itertools
import os
import subprocess
import sys
from pathlib import Path

CUT = 99  # the exit status


def run_on(pi, module, cut=-1):
    """From outside. The cut comes before the write, flush, deletion or program of this number."""
    pi.write("finishing_step.py", Path(__file__).read_text())
    return pi.run("python3", "/finishing_step.py", module, str(cut))


def main(module, cut):
    sys.path.append("/shared/share/mystrium")
    from mystrium_tools.base.errors import Failure
    from mystrium_tools.base.user import User

    steps = itertools.count()

    def counted(function):
        def step(*arguments, **options):
            only_reads = isinstance(arguments[0], tuple) and arguments[0][0] == "blkid"
            if not only_reads and next(steps) == cut:
                os._exit(CUT)
            return function(*arguments, **options)

        return step

    finish = importlib.import_module(f"mystrium_tools.convert.root.{module}").finish
    os.fsync, os.pwrite, os.unlink = map(counted, (os.fsync, os.pwrite, os.unlink))
    subprocess.Popen = counted(subprocess.Popen)
    try:
        finish(User()) if module == "swap" else finish(Path("/boot/firmware"), User())
    except Failure as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
