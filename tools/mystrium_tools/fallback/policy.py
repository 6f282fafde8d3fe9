# SPDX-License-Identifier: GPL-2.0-or-later
"""When to keep a set of boot files, and when to point the firmware at it."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from ..base import files
from ..base.errors import Failure, explain
from ..host import kernel_image
from ..host.tree import read_bytes, read_text
from ..loaders import pi_firmware
from ..loaders.pi import KEPT_FOLDER as FOLDER
from ..loaders.pi_board import Board
from . import autoremove, boot_set, config_block, kept_set
from .config_block import State
from .root_volume import RootVolume

# Once it exists, the firmware partition may no longer hold what booted. A reboot clears it.
FILES_CHANGED = "run/mystrium-fallback.too-late"


class LockOut(Failure):
    """The package manager must stop, since its next step would lock the user out."""


def say(*lines: str) -> None:
    for line in lines:
        print(f"mystrium fallback: {line}", file=sys.stderr)


@dataclass(frozen=True)
class Policy:
    root: Path
    firmware: Path
    board: Board
    root_volume: RootVolume

    def booted(self) -> None:
        """Keep the files that have just opened the root."""
        try:
            if self._usual_files_booted() and not self._fault():
                self._keep(booted=True)
        finally:
            self._mark_files_changed()
            self.update()

    def update(self) -> None:
        """Point the firmware at the set that will open the root."""
        fault = self._fault()
        unbuilt = None if fault else self._unbuilt()
        if not fault and not unbuilt:
            self._keep_if_nothing_better()
        manifest = kept_set.load(self.firmware)
        if self._state() is State.HELD and manifest:
            self._switch(State.HELD)
            say(f"As config.txt asks, the next boot starts the kept Linux {manifest.release}.")
            say("To end that: sudo mystrium fallback off")
        elif fault or (unbuilt and manifest and not self._is_stale(manifest)):
            self._fall_back(fault or unbuilt or "")
        else:
            self._return(manifest)

    def before_copy(self, release: str) -> None:
        """Leave the usual files while they are overwritten with those of this release."""
        self._mark_files_changed()
        try:
            if not kept_set.load(self.firmware) and not self._fault():
                self._keep(booted=False)
            if self._is_stale(self._usable_set()):
                raise Failure("the kept kernel dates from before a change to how the root opens")
            self._switch(State.HELD if self._state() is State.HELD else State.ON)
        except (Failure, OSError) as error:
            if self._would_lock_out(release):
                raise LockOut(
                    f"Linux {release} lacks Mystrium, so it must not replace a kernel with it.\n"
                    f"There is nothing to fall back on: {explain(error)}.\n"
                    f"Run: sudo apt install linux-headers-{release} && sudo dpkg --configure -a"
                ) from error
            raise

    def after_copy(self, release: str) -> None:
        """A new kernel's initramfs is copied before it is, and that mismatch is no news."""
        halfway = self._state() is State.ON and release != self._release()
        if not (halfway and self._fault()):
            self.update()

    def before_removal(self, release: str) -> None:
        manifest = kept_set.load(self.firmware)
        if manifest and manifest.release == release:
            raise LockOut(
                f"Linux {release} is the kernel to fall back on, and needs its modules.\n"
                "Boot another one first, or run: sudo mystrium fallback forget"
            )

    def on(self) -> None:
        self._usable_set()
        self._switch(State.HELD)
        self.update()

    def off(self) -> None:
        """Hand the choice back to update(), with no moment on files that it would not choose."""
        if self._state() is State.HELD:
            self._switch(State.ON)
        self.update()

    def forget(self) -> None:
        if (
            self.root_volume.volumes
            and self._state() in (State.ON, State.HELD)
            and (why := self._fault())
        ):
            raise Failure(f"only the kept kernel can open the root: {why}")
        self._switch(State.ABSENT)
        kept_set.discard(self.firmware)
        autoremove.protect(self.root)

    def status(self) -> None:
        fault = self._fault() or self._unbuilt()
        print(f"Usual kernel: {fault or 'has what it takes to open the root'}")
        manifest = self._usable_set()
        history = "has booted" if manifest.booted else "has not booted yet"
        stale = "; how the root opens has changed since" if self._is_stale(manifest) else ""
        print(f"Kept kernel:  Linux {manifest.release}, which {history}{stale}")
        prefix = pi_firmware.select(self.firmware, self.board).os_prefix
        print(f"Next boot:    the {'kept' if FOLDER in prefix.lower() else 'usual'} kernel")

    def _fall_back(self, why: str) -> None:
        try:
            manifest = self._usable_set()
            self._switch(State.ON)
        except (Failure, OSError) as error:
            raise Failure(
                f"DO NOT REBOOT: {why}.\nThere is no kernel to fall back on: {explain(error)}.\n"
                "For the fix, and whether the root would open in standby, run: sudo mystrium check"
            ) from error
        say(
            f"WARNING: {why}.",
            f"THE NEXT BOOT STARTS THE KEPT LINUX {manifest.release}, by os_prefix in config.txt.",
            "This is undone once the modules are built and in the initramfs.",
        )
        if self._is_stale(manifest):
            raise Failure(
                "DO NOT REBOOT: the root's cipher, crypttab line or root= has changed since that "
                "kernel was kept, so it may not open the root either."
            )

    def _return(self, manifest: kept_set.Manifest | None) -> None:
        if manifest and self._state() is State.ON:
            self._check_overlays(manifest)
            say("The next boot starts the usual kernel.")
        self._switch(State.OFF if manifest else State.ABSENT)
        autoremove.protect(self.root, *([manifest.release] if manifest else []))

    def _check_overlays(self, manifest: kept_set.Manifest) -> None:
        """A power cut may have stopped their copying. One that has booted short is no sign."""
        for name in manifest.hashes:
            old, new = self.firmware / FOLDER / name, self._usual().overlays / Path(name).name
            torn = (
                name.endswith(".dtbo") and new.is_file() and kernel_image.is_torn_device_tree(new)
            )
            if torn and old.is_file() and not kernel_image.is_torn_device_tree(old):
                raise Failure(f"{new} is cut short, so the next boot starts the kept kernel")

    def _keep(self, booted: bool) -> None:
        usual = self._usual()
        settings = pi_firmware.settings(self.firmware, self.board, self._config(State.ABSENT))
        contents = boot_set.read(self.firmware, usual, settings)
        hashes = {name: kept_set.digest(content) for name, content in contents.items()}
        new = kept_set.Manifest(self._release(), booted, self._recipe(), hashes)
        old = kept_set.load(self.firmware)
        if new == old and kept_set.is_intact(self.firmware, new):
            return
        if self._state() in (State.ON, State.HELD):
            self._switch(State.OFF)
        autoremove.protect(self.root, new.release, *([old.release] if old else []))
        kept_set.store(self.firmware, new, contents)
        autoremove.protect(self.root, new.release)
        say(f"Kept Linux {new.release} in {self.firmware / FOLDER}.")

    def _keep_if_nothing_better(self) -> None:
        """Until the first reboot, a set that looks sound is better than none."""
        manifest = kept_set.load(self.firmware)
        if not manifest or (not manifest.booted and self._is_stale(manifest)):
            self._keep(booted=False)

    def _usable_set(self) -> kept_set.Manifest:
        manifest = kept_set.load(self.firmware)
        if not manifest:
            raise Failure("no kernel is kept")
        if not kept_set.is_intact(self.firmware, manifest):
            raise Failure(f"the files in {self.firmware / FOLDER} are damaged")
        boot = pi_firmware.select(self.firmware, self.board, self._config(State.ON))
        loaded = [boot.kernel, boot.cmdline, *(path for way in boot.initramfs for path in way)]
        ours = all(
            path.is_file() and path.is_relative_to(self.firmware / FOLDER) for path in loaded
        )
        if not ours or not boot.initramfs:
            raise Failure("with this config.txt, the firmware looks for files that were not kept")
        return manifest

    def _usual_files_booted(self) -> bool:
        proc = self.root / "proc"
        return (
            not (self.root / FILES_CHANGED).exists()
            and FOLDER not in pi_firmware.select(self.firmware, self.board).os_prefix.lower()
            and not any(read_bytes(proc / "device-tree/chosen/bootloader/tryboot"))
            and self._release() == read_text(proc / "sys/kernel/osrelease").strip()
            and set(boot_set.root_parameters(self._usual().cmdline))
            <= set(boot_set.root_parameters(proc / "cmdline"))
        )

    def _would_lock_out(self, release: str) -> bool:
        """Raspberry Pi OS copies the newest release of each flavour, and this board boots one."""
        present = self._release()
        flavours = [re.findall(r"-rpi-(.*)", name) for name in (release, present)]
        return bool(
            flavours[0]
            and flavours[0] == flavours[1]
            and kernel_image.version_key(release) >= kernel_image.version_key(present)
            and not self.root_volume.has_modules(release)
            and not self._fault()
        )

    def _fault(self) -> str | None:
        return self.root_volume.fault(self.firmware, self._usual())

    def _unbuilt(self) -> str | None:
        """The image has the modules, but would lose them if it were made again."""
        if not self.root_volume.has_modules(release := self._release()):
            return f"Mystrium is not built for Linux {release}"
        return None

    def _recipe(self) -> list[str]:
        return [*self.root_volume.recipe, *boot_set.root_parameters(self._usual().cmdline)]

    def _is_stale(self, manifest: kept_set.Manifest) -> bool:
        return manifest.recipe != self._recipe()

    def _usual(self) -> pi_firmware.BootFiles:
        return pi_firmware.select(self.firmware, self.board, self._config(State.ABSENT))

    def _release(self) -> str:
        return kernel_image.release(self._usual().kernel, self.root)

    def _config_file(self) -> Path:
        return pi_firmware.lookup(self.firmware, "config.txt")

    def _config(self, wanted: State) -> str:
        return config_block.edit(read_text(self._config_file()), wanted)

    def _state(self) -> State:
        return config_block.state(read_text(self._config_file()))

    def _switch(self, wanted: State) -> None:
        if (text := self._config(wanted)) != read_text(self._config_file()):
            self._mark_files_changed()
            if wanted in (State.OFF, State.ABSENT):
                kept_set.flush(self.firmware)  # the hooks that copy there do not
                kept_set.flush(self.root)
            files.replace(self._config_file(), os.fsencode(text))

    def _mark_files_changed(self) -> None:
        (self.root / FILES_CHANGED).parent.mkdir(exist_ok=True)
        (self.root / FILES_CHANGED).touch()
