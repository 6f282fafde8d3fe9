# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's own testmgr, in kernels that are built with our tree grafted in."""

import re
import shutil

import pytest

from common.host import TOP, output
from common.targets import GUEST, Target
from guest.algorithms import ALGORITHMS, BY_NAME, MODULES
from guest.check import Result
from guest.machines import DEBUG, FIND_LEAKS

pytestmark = pytest.mark.deep

# The tests run in the background, and a driver is a larva until its own are over.
SCRIPT = f"""
set -e
mkdir /share/out
modprobe -a {" ".join(MODULES)}
while grep -q larval /proc/crypto; do sleep 1; done
cat /proc/crypto >/share/out/crypto
{FIND_LEAKS} >/share/out/leaks
dmesg -r >/share/dmesg
"""

# What a sound kernel says at the level of a warning
BOOT_NOTICES = (
    r"Lock dependency validator|>\.\.\. |memory used|memory footprint",
    "extra crypto tests enabled",
    "Kernel memory protection not selected",
    "APIC timer disabled due to verification failure",  # QEMU's, while it counts instructions
)

INPUTS = 800  # that testmgr makes for a comparison

# The SIMD drivers skip the end of a run that is longer than any in the vectors.
FAULTS = {
    "lib/xymmer/multimix.c": ("multimix_pairs_rolling,", " n)", " backend && n > 16 ? 16 : n)"),
    "lib/gimli/gimli.c": ("gimli_blocks, s,", "blocks,", "backend && blocks > 16 ? 16 : blocks,"),
}
BROKEN = {
    "sanse(xymmer)",
    "mystrium",
    "mystrium(xymmer)",
    "cbc(mystrium)",
    "xymmer",
    "gimli",
    "gimli-256",
}

MISDEEDS = """
static int __init misdeeds(void)
{
	static DEFINE_MUTEX(mutex);
	volatile int width = 32;
	u8 *leaked = kmalloc(width, GFP_KERNEL);

	lockdep_assert_held(&mutex);	/* first, since KASAN's report turns lockdep off */
	WRITE_ONCE(leaked[0], READ_ONCE(leaked[width]) << width);
	preempt_disable();
	might_sleep();
	preempt_enable();
	return 0;
}
late_initcall(misdeeds);
"""


def boot(target, directory, source=TOP):
    assert "warning" not in target.build(directory / "modules", source).lower()
    (directory / "script").write_text(SCRIPT)
    output(
        *(GUEST, "run", target.arch, target.kernel, directory / "modules", directory / "script"),
        # A test waits only 60 seconds for its generic driver's. These must not be the host's.
        GUEST_ICOUNT="1",
        GUEST_SHARE=str(directory),
        GUEST_TIMEOUT="7200",
    )
    return Result(directory)


def verdicts(result):
    """Return what /proc/crypto says of each driver's tests."""
    return dict(re.findall(r"(?s)driver +: (\S+).*?selftest +: (\w+)", result.text("crypto")))


def comparisons(result):
    """Return the comparisons that passed, from the line that the rig adds to testmgr."""
    return set(re.findall(rf"alg: compared (\S+) with (\S+) on {INPUTS} inputs", result.dmesg))


def pairs(guest, algorithms):
    """Return each SIMD driver with its generic one."""
    lists = (algorithm.drivers(guest) for algorithm in algorithms)
    return {(simd, generic) for *fast, generic in lists for simd in fast}


@pytest.fixture(scope="module", params=DEBUG, ids=lambda guest: str(guest.target))
def guest(request):
    return request.param


@pytest.fixture(scope="module")
def sound(guest, tmp_path_factory):
    return boot(guest.target, tmp_path_factory.mktemp("sound"))


def test_every_driver_has_vectors_and_passes(guest, sound):
    for algorithm in ALGORITHMS:
        assert f"No test for {algorithm.name} " not in sound.dmesg
        for driver in algorithm.drivers(guest):
            assert verdicts(sound)[driver] == "passed"


def test_every_simd_driver_is_fuzzed_against_its_generic_one(guest, sound):
    assert comparisons(sound) == pairs(guest, ALGORITHMS)


def test_the_sanitizers_find_nothing(sound):
    assert re.search("kasan: Kernel ?address ?sanitizer initialized", sound.dmesg, re.IGNORECASE)
    assert not sound.warnings(BOOT_NOTICES)
    assert not sound.text("leaks")


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    directory = tmp_path_factory.mktemp("broken")
    source = shutil.copytree(TOP, directory / "tree", ignore=shutil.ignore_patterns(".*", "build"))
    for name, (after, right, wrong) in FAULTS.items():
        head, _, tail = (source / name).read_text().partition(after)
        assert right in tail
        (source / name).write_text(head + after + tail.replace(right, wrong, 1))
    with (source / "mystrium_glue.c").open("a") as file:
        file.write(MISDEEDS)
    return boot(DEBUG[0].target, directory, source)


def test_only_the_comparison_catches_broken_drivers(broken):
    bad = pairs(DEBUG[0], (BY_NAME[name] for name in BROKEN))
    for simd, generic in bad:
        assert re.search(rf'alg: \w+: {re.escape(simd)} .* test vector "random: ', broken.dmesg)
        assert verdicts(broken)[simd] == "unknown"
        assert verdicts(broken)[generic] == "passed"
    assert comparisons(broken) == pairs(DEBUG[0], ALGORITHMS) - bad


def test_the_sanitizers_catch_broken_code(broken):
    warnings = "\n".join(broken.warnings(()))
    assert "KASAN: slab-out-of-bounds in misdeeds" in warnings
    assert re.search("UBSAN: shift-out-of-bounds in .*mystrium_glue.c", warnings)
    assert re.search("sleeping function called from invalid context at .*mystrium_glue.c", warnings)
    assert re.search(r"WARNING: .*mystrium_glue.c:\d+ misdeeds", warnings)
    assert "misdeeds" in broken.text("leaks")


def test_it_builds_without_kernel_mode_neon(tmp_path):
    target = Target("armhf", "6.12-noneon")
    assert "warning" not in target.build(tmp_path).lower()
    code = tmp_path / "mystrium.o"
    undefined = output(target.tool("nm"), "--undefined-only", code)
    assert not re.findall(
        "|".join(["simd|neon|vector|g512|multimix", *MODULES.values()]), undefined
    )
    assert "Advanced_SIMD" not in output(target.tool("readelf"), "--arch-specific", code)
    for algorithm in ALGORITHMS:
        for driver in algorithm.drivers(DEBUG[0]):
            assert (driver.encode() in code.read_bytes()) == ("neon" not in driver), driver
