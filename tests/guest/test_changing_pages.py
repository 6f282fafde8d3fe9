# SPDX-License-Identifier: GPL-2.0-only
"""On two CPUs, a page that changes while it is encrypted keeps all its other bytes."""

from guest.machines import EACH_ARCH, HERE, LOADABLE, on, on_each_implementation
from guest.volumes import assert_preferred_driver, attach, both_sector_sizes, volume

ROUNDS = 100


@on(LOADABLE, quick=EACH_ARCH)
@both_sector_sizes
async def test_a_disk_write(guest, sector_size):
    result = await guest.run(f"""
        {attach(sector_size, "same_cpu_crypt")}
        changing_pages {volume(sector_size)} {ROUNDS} >out/damaged
    """)
    assert_preferred_driver(guest, result)
    assert int(result.text("damaged")) == 0


@on_each_implementation(EACH_ARCH)
async def test_a_scattered_message(guest, implementation):
    result = await guest.run(
        f"""
        insmod changing.ko driver=mystrium-{implementation}
        our_modules >out/loaded
        rmmod changing
        """,
        {"changing.ko": guest.module("changing", HERE / "changing-module")},
    )
    assert "changing" in result.text("loaded").split()
