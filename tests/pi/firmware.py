# SPDX-License-Identifier: GPL-2.0-only
"""What a Raspberry Pi's firmware would load, for the few settings that the tests' cards have.

QEMU runs no firmware. This stands in for it, and shares no code with the tools that it tests.
"""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Board:
    machine: str
    arch: str
    filter: str
    suffix: str
    device_tree: str
    serial0: str  # the UART on the pins. A Pi 3 gives the first one to Bluetooth.
    serial_ports: tuple[str, ...]

    def __str__(self):
        return self.machine


PI2 = Board("raspi2b", "armhf", "pi2", "7", "bcm2709-rpi-2-b.dtb", "ttyAMA0", ("stdio",))
PI3 = Board("raspi3b", "arm64", "pi3", "8", "bcm2710-rpi-3-b.dtb", "ttyS1", ("null", "stdio"))

KNOWN = {"arm_64bit", "auto_initramfs", "enable_uart", "os_prefix"}


@dataclass(frozen=True)
class BootFiles:
    kernel: Path
    initramfs: Path
    device_tree: Path
    arguments: str


def settings(partition, board):
    found, applies = {}, True
    for line in (partition / "config.txt").read_text().splitlines():
        if section := re.fullmatch(r"\[(\w+)\]", line):
            applies = section[1] in ("all", board.filter)
        elif applies and line and not line.startswith("#"):
            name, value = line.split("=")
            assert name in KNOWN, f"what would the firmware make of {line}?"
            found[name] = value
    return found


def choose(partition, board):
    config = settings(partition, board)
    assert config["auto_initramfs"] == "1"
    assert config.get("arm_64bit", "0") == str(int(board.arch == "arm64"))
    kernel = f"kernel{board.suffix}.img"
    prefix = config.get("os_prefix", "")
    if not all((partition / f"{prefix}{name}").exists() for name in (kernel, board.device_tree)):
        prefix = ""
    names = kernel, f"initramfs{board.suffix}", board.device_tree, "cmdline.txt"
    *files, cmdline = (partition / f"{prefix}{name}" for name in names)
    return BootFiles(*files, cmdline.read_text().splitlines()[0].replace("serial0", board.serial0))
