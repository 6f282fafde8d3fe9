# SPDX-License-Identifier: GPL-2.0-only
"""The guests, and what a test can ask of one."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from common.backends import implementations
from common.host import TOP, output
from common.targets import GUEST, Target
from guest.check import Check

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Guest:
    target: Target
    implementations: tuple[str, ...]  # those that must register, the preferred one first
    variant: str = "stock"
    cpu: str = ""
    kernel_arguments: str = ""
    suite: str = ""  # of Debian, for a user space other than bookworm's
    python: bool = False  # whether it has python3
    deep: bool = False

    def __str__(self):
        return f"{self.target}-{self.variant}"

    def run(self, script, files=None, *, expected_warnings=()):
        """Return a Check. A test awaits one, and gets its Result."""
        return Check(script, files or {}, expected_warnings)

    def module(self, name, source=TOP):
        """Return the contents of a module, as built for this guest."""
        with tempfile.TemporaryDirectory() as directory:
            self.target.build(directory, source)
            return Path(directory, f"{name}.ko").read_bytes()

    def prepare_boot(self, directory, programs):
        """Return the command and the settings of a boot that runs the checks in directory/share."""
        target, modules, share = self.target, directory / "modules", directory / "share"
        target.build(modules)
        (share / "bin").mkdir()
        for name in programs:
            source = HERE / f"{name}.c"
            flags = ["-O2", "-Wall", "-Wextra", "-Werror"]
            if "<dlfcn.h>" not in source.read_text():
                flags.append("-static")
            output(target.tool("gcc"), *flags, "-o", share / "bin" / name, source)
        scripts = [HERE / "runner.sh", HERE / "helpers.sh"]
        return [GUEST, "run", target.arch, target.kernel, modules, *scripts], {
            "GUEST_APPEND": self.kernel_arguments,
            "GUEST_CPU": self.cpu,
            "GUEST_PYTHON": str(int(self.python)),
            "GUEST_SHARE": str(share),
            "GUEST_SUITE": self.suite,
        }


ARMV7 = implementations("arm")
ARM64 = implementations("arm64")
AVX2 = implementations("x86")

# Linux 7.3 otherwise keeps our algorithms from AF_ALG, through which many tests reach them.
OPEN_AF_ALG = "af_alg_restrict=0"

GUESTS = [
    Guest(Target("armhf", "6.1"), ARMV7),
    Guest(Target("armhf", "6.12"), ARMV7, deep=True),
    Guest(Target("arm64", "6.12"), ARM64),
    Guest(Target("amd64", "6.12"), AVX2),
    Guest(Target("amd64", "6.1"), AVX2, deep=True),
    Guest(Target("armhf", "7.2"), ARMV7, deep=True),
    Guest(Target("arm64", "7.3"), ARM64, kernel_arguments=OPEN_AF_ALG, deep=True),
    Guest(Target("amd64", "7.3"), AVX2, kernel_arguments=OPEN_AF_ALG, deep=True),
    # With SVE in use. QEMU's default for pointer authentication is very slow.
    Guest(Target("arm64", "6.1"), ARM64, "max", cpu="max,pauth-impdef=on", deep=True),
    Guest(Target("armhf", "6.1"), ARMV7[1:], "nosimd", cpu="cortex-a7,neon=off"),
    # On these, an instruction of a newer level traps. A Sandy Bridge has AVX, but no AVX2.
    Guest(Target("amd64", "6.1"), AVX2[1:], "ssse3", cpu="core2duo"),
    Guest(Target("amd64", "6.1"), AVX2[2:], "sse2", cpu="Opteron_G3"),
    Guest(Target("amd64", "6.1"), AVX2[1:], "avx", cpu="SandyBridge", deep=True),
    Guest(Target("armhf", "6.1"), (), "fips", kernel_arguments="fips=1", deep=True),
    Guest(Target("amd64", "6.12"), (), "fips", kernel_arguments="fips=1"),
]

STOCK = [guest for guest in GUESTS if guest.variant == "stock"]
LOADABLE = [guest for guest in GUESTS if guest.implementations]
FIPS = [guest for guest in GUESTS if guest.variant == "fips"]

# All three architectures and both kernels, in the fewest guests
EACH_ARCH = [
    guest for guest in STOCK if str(guest.target) in ("armhf-6.1", "arm64-6.12", "amd64-6.12")
]
ARMHF = [guest for guest in EACH_ARCH if guest.target.arch == "armhf"]
AMD64 = [guest for guest in EACH_ARCH if guest.target.arch == "amd64"]  # the quickest to emulate

# With cryptsetup 2.8, which can reencrypt LUKS2 to a cipher that it does not know.
NEW_CRYPTSETUP = [Guest(Target("amd64", "6.12"), AVX2, "forky", suite="forky", deep=True)]

# For the tools that are written in Python, with cryptsetup 2.6, 2.7 and 2.8. QEMU is slow at AVX.
PYTHON = [Guest(Target("amd64", "6.1"), AVX2[1:], "python", "core2duo", python=True)]
EACH_CRYPTSETUP = PYTHON + [
    replace(PYTHON[0], variant=f"python-{suite}", suite=suite, deep=True)
    for suite in ("trixie", "forky")
]

# With crypto.af_alg_restrict at its default
RESTRICTED = [
    Guest(Target("arm64", "7.3"), ARM64, "restricted", deep=True),
    Guest(Target("amd64", "7.3"), AVX2, "restricted", deep=True),
    Guest(Target("amd64", "7.3"), AVX2, "restricted-forky", suite="forky", deep=True),
]

# With the sanitizers, and Mystrium built in. testmgr is slow, so it gets boots of its own.
NO_TESTMGR = "cryptomgr.notests"
DEBUG = [
    Guest(Target(arch, "6.12-debug"), simd, "grafted", kernel_arguments=NO_TESTMGR, deep=True)
    for arch, simd in (("armhf", ARMV7), ("arm64", ARM64), ("amd64", AVX2))
]

# For those. kmemleak reports what is 5 seconds old and the same in two scans.
FIND_LEAKS = """
mount -t debugfs debug /sys/kernel/debug
sleep 6
echo scan >/sys/kernel/debug/kmemleak
echo scan >/sys/kernel/debug/kmemleak
cat /sys/kernel/debug/kmemleak"""


def _case(guest, *values, quick=None):
    name = "-".join(map(str, (guest, *values)))
    deep = guest.deep or (quick is not None and guest not in quick)
    return pytest.param(guest, *values, id=name, marks=[pytest.mark.deep] if deep else [])


def on(guests, quick=None):
    """Run the test in each of these guests. Given quick, it is deep in the others."""
    return pytest.mark.parametrize("guest", [_case(guest, quick=quick) for guest in guests])


def on_each_implementation(guests):
    """Run the test in each of these guests, once for each implementation that it has."""
    cases = [_case(guest, name) for guest in guests for name in guest.implementations]
    return pytest.mark.parametrize("guest, implementation", cases)
