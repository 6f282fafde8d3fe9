# SPDX-License-Identifier: GPL-2.0-only
"""Loading and unloading the modules."""

import re
from functools import cache
from importlib import import_module

from guest.afalg import check_replies, encode
from guest.algorithms import BY_NAME, MODULES, algorithms_of, each_module
from guest.machines import AMD64, EACH_ARCH, FIPS, LOADABLE, STOCK, on
from guest.samples import KEY


@on(STOCK, quick=AMD64)
@each_module
async def test_every_name_and_driver_autoloads(guest, module):
    cases = [
        algorithm.case(name)
        for algorithm in algorithms_of(module)
        for name in (algorithm.name, *algorithm.drivers(guest))
    ]
    result = await guest.run(
        f"""
        unload
        for request in request*; do
            afalg <$request >>out/replies
            rmmod {module}
        done
        """,
        {f"request{number:02}": encode([case]) for number, case in enumerate(cases)},
    )
    check_replies(cases, result.bytes("replies"))


@on(LOADABLE)
async def test_registers_the_drivers_that_the_cpu_can_run(guest):
    result = await guest.run(f"""
        modprobe -a {" ".join(MODULES)}
        for module in {" ".join(MODULES)}; do
            drivers $module >out/$module
        done
    """)
    for module in MODULES:
        assert sorted(result.text(module).splitlines()) == sorted(
            f"{algorithm} {driver} 0"
            for algorithm in algorithms_of(module)
            for driver in algorithm.drivers(guest)
        )


@on(LOADABLE)
async def test_the_disk_cipher_loads_alone_and_unloads_only_when_unused(guest):
    result = await guest.run(f"""
        unload
        dmsetup create volume --table '0 8 crypt xymmer-mystrium-plain64 {KEY.hex()} 0 /dev/vda 0'
        our_modules >out/loaded
        errors rmmod mystrium >out/error
        dmsetup remove volume
        modprobe -r mystrium
        cat /proc/modules /proc/crypto >out/left
    """)
    assert result.text("loaded").split() == ["mystrium", "mystrium_selftest"]
    assert "is in use" in result.text("error")
    assert "mystrium" not in result.text("left")


@on(STOCK, quick=EACH_ARCH)
async def test_the_self_tests_twins_and_our_exports_are_private(guest):
    twin = BY_NAME["mystrium"].case("__mystrium-generic").but("bind: ENOENT")
    result = await guest.run(
        """
        modprobe xymmer
        grep -q "driver *: __mystrium-generic" /proc/crypto
        afalg <request >out/reply
        modinfo -F import_ns xymmer >out/imports
        rmmod xymmer
        fails 1 insmod outsider.ko
        """,
        {
            "request": encode([twin]),
            "outsider.ko": guest.module("xymmer").replace(b"ns=MYSTRIUM", b"ns=OUTSIDER"),
        },
        expected_warnings=["xymmer: "],
    )
    check_replies([twin], result.bytes("reply"))
    assert result.text("imports").split() == ["MYSTRIUM"]
    assert "from namespace MYSTRIUM, but does not import it" in result.dmesg


@cache
def load_time_answers(module):
    """Return the first and the last answer in each table, of those long enough to search for."""
    found = []
    for table in import_module(f"testvecs.{MODULES[module]}").tables():
        genuine = [vector for vector in table.vectors if not vector.get("novrfy")]
        answers = [vector.get("digest") or vector["ctext"] for vector in genuine]
        answers = [answer for answer in answers if len(answer) >= 16]
        found += [answers[0], answers[-1]]
    return found


@on(STOCK, quick=AMD64)
@each_module
async def test_a_corrupted_vector_fails_the_load(guest, module):
    intact, files = guest.module(module), {}
    for number, answer in enumerate(load_time_answers(module)):
        assert answer in intact
        files[f"{number}.ko"] = intact.replace(answer, answer[:-1] + bytes([answer[-1] ^ 1]))
    complaint = rf"mystrium_selftest: \S*{MODULES[module]}\S*: "
    result = await guest.run(
        f"""
        unload
        modprobe {module}
        rmmod {module} # leaves the modules that it needs
        for corrupted in *.ko; do
            fails 1 insmod $corrupted
        done
        our_modules >out/loaded
        cp /proc/crypto out
        """,
        files,
        expected_warnings=[complaint],
    )
    assert len(re.findall(complaint, result.dmesg)) == len(files)
    assert module not in result.text("loaded").split()
    for algorithm in algorithms_of(module):
        assert f": {algorithm}\n" not in result.text("crypto")


@on(FIPS)
@each_module
async def test_fips_mode_refuses_the_load(guest, module):
    result = await guest.run(
        f"""
        grep -x 1 /proc/sys/crypto/fips_enabled
        fails 1 modprobe {module}
        cp /proc/crypto out
        """,
        expected_warnings=["mystrium_selftest: "],
    )
    assert re.search("mystrium_selftest: .*FIPS", result.dmesg)
    assert MODULES[module] not in result.text("crypto")
