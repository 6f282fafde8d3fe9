# SPDX-License-Identifier: GPL-2.0-only
"""Other files' tests again, under the sanitizers. Any report of theirs is a kernel warning."""

import re

from guest import test_dm_crypt, test_test_module
from guest.machines import DEBUG, FIND_LEAKS, on


@on(DEBUG)
@test_dm_crypt.each_fio_setup
async def test_fio(guest, device, sector_size, workqueues):
    await test_dm_crypt.test_fio_on_two_cpus(guest, device, sector_size, workqueues)


@on(DEBUG)
async def test_with_the_test_module(guest):
    await test_test_module.test_every_driver_passes_every_kind_of_case(guest)


@on(DEBUG)
async def test_those_leaked_nothing_and_lockdep_watched_to_the_end(guest):
    result = await guest.run(f"{FIND_LEAKS} >out/leaks; cat /proc/lockdep_stats >out/lockdep")
    assert not result.text("leaks")
    assert re.search(r"debug_locks: +1", result.text("lockdep"))
