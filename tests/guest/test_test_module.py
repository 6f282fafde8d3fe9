# SPDX-License-Identifier: GPL-2.0-only
"""mystrium_test: every driver passes its checks, wrong drivers do not, and it times any name."""

import re

import pytest

from common.host import TOP
from guest.algorithms import ALGORITHMS, BY_NAME, MODULES, MYSTRIUM
from guest.machines import AMD64, EACH_ARCH, LOADABLE, RESTRICTED, STOCK, on

PREFIX = "mystrium_test: "


def load(**parameters):
    """Return the command that runs the module. A list becomes names with spaces between them."""
    words = (
        f"""{name}='"{" ".join(value)}"'""" if isinstance(value, list) else f"{name}={value}"
        for name, value in parameters.items()
    )
    return f"modprobe mystrium_test {' '.join(words)}"


def run(**parameters):
    return f"{load(**parameters)}; rmmod mystrium_test"


def logged(result):
    return re.findall(rf"{PREFIX}(?!loading|module verification)(.*)", result.dmesg)


def passes(result):
    """Return each driver that passed, its reference, and the count of each kind of case."""
    found = re.findall(rf"{PREFIX}(\S+): agrees with (\S+):(.*)", result.dmesg)
    return [
        (driver, reference, {kind: int(n) for kind, n in re.findall(r"(\w+)=(\d+)", counts)})
        for driver, reference, counts in found
    ]


def drivers_of(guest):
    return {driver: algorithm for algorithm in ALGORITHMS for driver in algorithm.drivers(guest)}


def kinds_due(guest, algorithm):
    kinds = {"one_page", "softirq", "interrupting", "shared", "freed"}
    if algorithm.type == "hash":
        kinds |= {"hash", "wiped"}
    else:
        kinds |= {"encrypt", "decrypt", "in_place", "out_of_place"}
    if algorithm.type != "cipher":  # which takes pointers to one block
        kinds |= {"scattered", "spanning", "long"}
    if algorithm.type in ("skcipher", "aead"):
        kinds |= {"short_list", "stray_entry"}
    if algorithm.type == "aead":
        kinds.add("forged")
    if algorithm.module == "mystrium" or algorithm.name == "ecb(mysterion)":
        kinds.add("bad_length")
    if algorithm.module == "mystrium":
        kinds.add("extended")
    if algorithm.name == "cryptmt3":  # the only cipher whose requests have a context
        kinds |= {"wiped", "failed_wiped"}
    if guest.target.arch == "armhf":
        kinds.add("highmem")
    if str(guest.target) == "armhf-6.1":
        kinds.add("no_simd")
    return kinds


def assert_all_passed(guest, result):
    drivers = drivers_of(guest)
    assert [driver for driver, _, _ in passes(result)] == list(drivers)
    for driver, reference, counts in passes(result):
        assert reference == drivers[driver].drivers(guest)[-1]
        assert kinds_due(guest, drivers[driver]) - counts.keys() == set(), driver

    # These kernels let a softirq into a SIMD region, and then refuse it the registers.
    if str(guest.target) in ("amd64-6.1", "amd64-6.12") and "avx2" in guest.implementations:
        assert any("no_simd" in counts for _, _, counts in passes(result))


@on([*LOADABLE, *RESTRICTED[:2]])
async def test_every_driver_passes_every_kind_of_case(guest):
    result = await guest.run(run(check=list(drivers_of(guest)), cases=64, seed=1))
    assert_all_passed(guest, result)


@pytest.mark.deep
@on(STOCK)
async def test_many_more_cases(guest):
    result = await guest.run(run(check=list(drivers_of(guest)), cases=500, seed=2))
    assert_all_passed(guest, result)


@on(STOCK, quick=AMD64)
async def test_the_logged_seed_repeats_a_check(guest):
    """The counts stand for the requests, less those that depend on timing or on the allocator."""
    result = await guest.run(f"""
        {run(check="cryptmt3", cases=32)}
        seed=$(dmesg | sed -n 's/.*{PREFIX}seed=\\([0-9]*\\).*/\\1/p')
        {run(check="cryptmt3", cases=32, seed="$seed")}
        {run(check="cryptmt3", cases=32, seed=1)}
    """)
    unstable = ("interrupting", "no_simd", "shared", "highmem")
    first, again, other = (
        {kind: n for kind, n in counts.items() if kind not in unstable}
        for _, _, counts in passes(result)
    )
    assert first == again != other


def faults(guest):
    """Return each fault of faulty.c, the drivers that get it, and what must be said of them."""

    def best(*names):
        return [BY_NAME[name].drivers(guest)[0] for name in names]

    wrong = "wrong (output|IV or digest)"
    leftover = "left something in the request's context"
    # Newer kernels wipe a hash's descriptor themselves.
    hashes = best("xymmer") if guest.target.kernel.startswith("6.") else []
    return [
        ("output", list(drivers_of(guest)), rf"{wrong} \(process"),
        ("softirq", best("mystrium", "chaskey"), rf"{wrong} \(softirq"),
        ("interrupted", best("mystrium"), rf"{wrong} \(interrupted"),
        ("shared", best("mystrium"), rf"{wrong} \(shared"),
        ("overrun", best("mystrium"), "wrote outside the message"),
        ("source", best("mystrium"), "changed the source"),
        ("iv", best("mystrium"), "wrong IV"),
        ("forgery", best("gimli"), "wrong return value"),
        ("request", best("cryptmt3") + hashes, leftover),
        ("request", best("mystrium"), "wrote beyond the request's context"),
        ("failed_request", best("cryptmt3"), leftover),
        ("transform", best("cryptmt3"), "a request wrote to the transform's context"),
        ("freed", best("cryptmt3"), "left something in the freed transform"),
    ]


@on(STOCK, quick=EACH_ARCH[1:2])
async def test_wrong_drivers_are_caught(guest):
    def twins(drivers):
        return [f"faulty-{driver}" for driver in drivers]

    def of_type(kind):
        return ",".join(d for d, algorithm in drivers_of(guest).items() if algorithm.type == kind)

    # Without a fault, a twin of each type must pass.
    names = ("cryptmt3", "gimli", "chaskey", "mysterion")
    sound = twins(BY_NAME[name].drivers(guest)[0] for name in names)
    script = [
        f"modprobe -a {' '.join(MODULES)}",
        f"insmod faulty.ko 'skciphers={of_type('skcipher')}' 'aeads={of_type('aead')}'"
        f" hashes={of_type('hash')} ciphers={of_type('cipher')}",
        "trap 'rmmod faulty' EXIT",
        run(check=sound, cases=8, seed=1),
    ]
    expected = []
    for fault, drivers, complaint in faults(guest):
        script += [
            f"echo {fault} >/sys/module/faulty/parameters/fault",
            f"fails 1 {load(check=twins(drivers), cases=64, seed=1)}",
        ]
        expected += [rf"{re.escape(twin)}: case \d+: {complaint}" for twin in twins(drivers)]
    result = await guest.run(
        "\n".join(script),
        {"faulty.ko": guest.module("faulty", TOP / "tests/guest/faulty")},
        expected_warnings=[f"{PREFIX}faulty-"],
    )
    assert [driver for driver, _, _ in passes(result)] == sound
    complaints = [line for line in logged(result) if ": case " in line]
    for pattern, line in zip(expected, complaints, strict=True):
        assert re.match(pattern, line)


@on([*STOCK, *RESTRICTED[:2]], quick=EACH_ARCH)
async def test_it_times_each_type(guest):
    ciphers, hashes = ["mystrium", "gimli", "aes", "xts(aes)"], ["gimli-256", "xymmer", "blake2s"]
    result = await guest.run(run(time=ciphers + hashes, calls=5, size=512))
    pattern = r"(\S+): (\w+) 512 bytes: median (\d+) ns, (\d+\.\d) MB/s"
    rows = [re.fullmatch(pattern, line).groups() for line in logged(result)]
    operations = ["encrypt", "decrypt"] * len(ciphers) + ["hash"] * len(hashes)
    assert [operation for _, operation, _, _ in rows] == operations
    assert rows[0][0] == MYSTRIUM.drivers(guest)[0]
    for _, _, nanoseconds, speed in rows:
        assert float(speed) == pytest.approx(512e3 / int(nanoseconds), abs=0.1)


@on(STOCK, quick=AMD64)
async def test_the_manual_s_commands(guest):
    page = (TOP / "Documentation/performance.md").read_text()
    commands = re.search(r"(?ms)^### Without dm-crypt.*?^```sh$(.*?)^```", page)[1]
    commands = re.sub("(?m)^sudo ", "", commands).replace("time=", "calls=3 time=")
    files = {"mystrium_test.ko": guest.module("mystrium_test")}
    result = await guest.run(commands.replace("check=", "cases=8 check="), files)
    assert sum("MB/s" in line for line in logged(result)) == 6
    assert passes(result)[0][0] == MYSTRIUM.drivers(guest)[0]


REFUSALS = [
    ({}, "nothing to do: give check=NAME or time=NAME"),
    ({"check": "mystrium", "cases": 0}, "cases must be from 1 to 1000000, not 0"),
    ({"time": "mystrium", "calls": 1000001}, "calls must be from 1 to 1000000, not 1000001"),
    ({"time": "mystrium", "size": 0}, "size must be from 1 to 1048576, not 0"),
    ({"time": "mystrium", "key_size": 257}, "key_size must be from 0 to 256, not 257"),
    ({"time": "absent"}, "absent: no skcipher, aead, shash or cipher has this name"),
    ({"time": "chaskey"}, "chaskey-generic: refuses key_size=32: -EINVAL"),
    ({"time": "mystrium-generic", "size": 128}, "mystrium-generic: refuses size=128: -EINVAL"),
    ({"check": "sha256"}, "sha256: only the drivers that come with Mystrium can be checked"),
    ({"check": "blake2s"}, "blake2s: only the drivers that come with Mystrium can be checked"),
]


@on(STOCK, quick=AMD64)
async def test_bad_parameters_get_a_clear_error(guest):
    result = await guest.run(
        "\n".join(f"fails 1 {load(**parameters)}" for parameters, _ in REFUSALS),
        expected_warnings=[PREFIX],
    )
    errors = [line for line in logged(result) if not line.startswith("seed=")]
    assert errors == [message for _, message in REFUSALS]


@on(STOCK, quick=AMD64)
async def test_nothing_else_loads_it(guest):
    result = await guest.run("cat /lib/modules/*/modules.dep /lib/modules/*/modules.alias >out/all")
    lines = [line for line in result.text("all").splitlines() if "mystrium_test" in line]
    assert [line.split(":")[0] for line in lines] == ["extra/mystrium_test.ko"]
