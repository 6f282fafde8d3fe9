# SPDX-License-Identifier: GPL-2.0-only
import sys

from . import a7, native
from .figures import format_row
from .host import BenchError

try:
    words = [word for word in sys.argv[2:] if word != "--profile"]
    if sys.argv[1] == "a7":
        for row in a7.measure(words, "--profile" in sys.argv):
            print(format_row(*row), flush=True)
    else:
        for row in native.measure(words).items():
            print(format_row(*row))
except BenchError as error:
    sys.exit(f"bench: {error}")
