# SPDX-License-Identifier: GPL-2.0-only
"""Runs all the selected tests of a guest in one boot.

A guest test is a coroutine. At the start every one is run up to its await, which yields its
Check, and the guests boot in the background. After the host's tests, each is resumed with its
Result.

A long test that is marked `background` runs among the boots. It takes tmp_path alone.
"""

import inspect
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from common.host import run
from guest.check import Result

PROGRAMS = [source.stem for source in Path(__file__).parent.glob("*.c")]
BOOTS = pytest.StashKey()


def boot(guest, directory):
    """Run the checks in directory/share; return the finished process of scripts/guest."""
    command, settings = guest.prepare_boot(directory, PROGRAMS)
    return run(*command, **settings, GUEST_SMP="2", GUEST_TIMEOUT="3600")


def guest_of(item):
    if inspect.iscoroutinefunction(getattr(item, "obj", None)) and hasattr(item, "callspec"):
        return item.callspec.params.get("guest")
    return None


def is_background(item):
    return bool(item.get_closest_marker("background"))


class Boots:
    def __init__(self, session):
        scratch = tempfile.TemporaryDirectory(prefix="mystrium-")
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        session.config.add_cleanup(scratch.cleanup)
        session.config.add_cleanup(lambda: pool.shutdown(cancel_futures=True))

        self.waiting = {}
        self.broken = {}
        directories = {}
        for number, item in enumerate(filter(guest_of, session.items)):
            guest = guest_of(item)
            directory = Path(scratch.name, str(guest))
            result = Result(directory / f"share/checks/{number:05}")
            try:
                coroutine = item.obj(**item.callspec.params)
                check = coroutine.send(None)
                check.write(result.directory)
            except (Exception, pytest.skip.Exception, pytest.fail.Exception) as error:
                self.broken[item] = error  # to be raised in that test's turn
                continue
            self.waiting[item] = coroutine, check, result
            directories[guest] = directory
        self.background = {
            item: pool.submit(item.obj, Path(tempfile.mkdtemp(dir=scratch.name)))
            for item in filter(is_background, session.items)
        }
        self.boots = {guest: pool.submit(boot, guest, path) for guest, path in directories.items()}

    def finish(self, item):
        if item in self.broken:
            raise self.broken[item]
        coroutine, check, result = self.waiting.pop(item)
        process = self.boots[guest_of(item)].result()
        item.add_report_section("call", "script log", result.log)
        item.add_report_section("call", "kernel log", result.dmesg)
        if result.status is None:
            pytest.fail(f"the guest did not finish this check:\n{process.stdout}", pytrace=False)
        if result.status:
            pytest.fail(f"the script exited with {result.status}", pytrace=False)
        if warnings := result.warnings(check.expected_warnings):
            pytest.fail("\n".join(["the kernel warned:", *warnings]), pytrace=False)
        try:
            coroutine.send(result)
        except StopIteration:
            return
        pytest.fail("a guest test can await only once", pytrace=False)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: bool(guest_of(item)) or is_background(item))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    if not session.config.option.collectonly:
        session.stash[BOOTS] = Boots(session)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if is_background(pyfuncitem):
        pyfuncitem.session.stash[BOOTS].background[pyfuncitem].result()
    elif guest_of(pyfuncitem):
        pyfuncitem.session.stash[BOOTS].finish(pyfuncitem)
    else:
        return None
    return True
