# SPDX-License-Identifier: GPL-2.0-or-later
"""Taking the first boot's settings, with the login password and Wi-Fi key, off the boot partition.

cloud-init reads its seed at every boot. Without a user-data or a meta-data it would take the
machine for a new one, and replace its ssh host keys and its network settings. So meta-data stays,
user-data is emptied, and cloud-init is first pointed at a whole copy of the seed.
"""

import errno
import itertools
import os
import re
import shutil
from pathlib import Path

from ...base import MIB, files
from ...base.errors import Failure
from ...base.user import User
from ...host import block
from ...host.tree import read_bytes, read_text

KEPT = Path("/etc/mystrium/first-boot")  # /var may be a partition that stays unencrypted
REDIRECTION = Path("/etc/cloud/cloud.cfg.d/zz-mystrium-seed.cfg")
LAST_DATASOURCE = Path("/var/lib/cloud/instance/datasource")
FILLER = "mystrium-zeros"
FILLER_STEP = 4 * MIB

# cloud-init's, the older Imager's, and those written by hand; also as an editor renames them.
SECRET_FILE = re.compile(
    r"(user-data|vendor-data|network-config"
    r"|firstrun\.sh|custom\.toml|(failed_)?userconf|wpa_supplicant\.conf)([.~].*)?",
    re.IGNORECASE,
)
BLANK = b"\n"  # unlike zeros, valid in each of those files
PLACEHOLDER = f"#cloud-config\n# mystrium-convert moved this file to {KEPT}.\n{{}}\n".encode()


def describe(boot_folder: Path) -> list[str]:
    lines = []
    if found := secret_files(boot_folder):
        for path in found:
            read_bytes(path)  # one that is unreadable or huge stops the job while that is harmless
        lines += [
            f"- Move {', '.join(path.name for path in found)} from {boot_folder} to {KEPT},",
            "  and overwrite the originals, which can hold the login password and the Wi-Fi key.",
        ]
        if _is_seed(boot_folder):
            lines.append("- Have cloud-init read its settings there. It will not set up anew.")
    if _is_fat(boot_folder):
        lines.append(f"- Overwrite the free space of {boot_folder}, where deleted settings linger.")
    return lines


def finish(boot_folder: Path, user: User) -> None:
    """No original is touched before every copy is flushed, and cloud-init knows where they are."""
    try:
        _remove(boot_folder / FILLER)  # after a power cut, it may take up all the room
        if found := secret_files(boot_folder):
            files.make_folder(KEPT, 0o700)
            for path in found:
                _keep(path)
            if _is_seed(boot_folder):
                _redirect_cloud_init(boot_folder)
            for path in found:
                _erase(path)
            user.say(f"Moved {', '.join(path.name for path in found)} to {KEPT}.")
        if _is_fat(boot_folder):
            user.say(f"Overwriting the free space of {boot_folder}.")
            _overwrite_free_space(boot_folder)
    except OSError as error:
        raise Failure(
            f"cannot clear {boot_folder} of the first boot's settings: "
            f"{error.filename or boot_folder}: {error.strerror}. Mend that, and reboot to try again"
        ) from error


def secret_files(boot_folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(boot_folder.iterdir())
        if SECRET_FILE.fullmatch(path.name) and not path.name.endswith(files.DRAFT_SUFFIX)
        if path.is_file() and not path.is_symlink() and read_bytes(path) != PLACEHOLDER
    ]


def _is_fat(boot_folder: Path) -> bool:
    return block.mount_of(boot_folder).type == "vfat"


def _is_seed(boot_folder: Path) -> bool:
    """Is it where cloud-init got its user-data? It lists its sources, and the last one counts."""
    record = re.match(r"DataSourceNoCloud.*?\[seed=([^]]*)]", read_text(LAST_DATASOURCE))
    if not record or not REDIRECTION.parent.is_dir():
        return False
    source = record[1].rpartition(",")[2].removeprefix("file://")
    if source.startswith("/dev/"):  # found by its label, as on Ubuntu
        return block.named(source) in block.holding(boot_folder)[:1]
    return Path(source) == boot_folder


def _keep(path: Path) -> None:
    """Never replace an earlier copy: this may be a file that a power cut left half overwritten."""
    content, name = read_bytes(path), path.name.lower()
    for number in itertools.count():
        copy = KEPT / (f"{name}.{number}" if number else name)
        if not copy.exists():
            return files.replace(copy, content, 0o600)
        if _is_remnant(content, read_bytes(copy)):
            return None


def _is_remnant(content: bytes, original: bytes) -> bool:
    return len(content) == len(original) and all(
        byte in (was, *BLANK) for byte, was in zip(content, original, strict=True)
    )


def _redirect_cloud_init(boot_folder: Path) -> None:
    for name in ("meta-data", "user-data"):  # a seed needs both
        if not (KEPT / name).exists():
            paths = (path for path in boot_folder.iterdir() if path.name.lower() == name)
            files.replace(KEPT / name, b"".join(map(read_bytes, paths)), 0o600)
    settings = (
        "# mystrium-convert has moved cloud-init's seed into the encrypted root.\n"
        f"datasource:\n  NoCloud:\n    seedfrom: file://{KEPT}/\n"
    )
    files.replace(REDIRECTION, settings.encode())


def _erase(path: Path) -> None:
    with path.open("r+b") as file:
        file.write(BLANK * path.stat().st_size)
    files.sync(path)
    if path.name.lower() == "user-data":
        files.replace(path, PLACEHOLDER)
    else:
        _remove(path)


def _remove(path: Path) -> None:
    if path.exists():
        path.unlink()
        files.sync(path.parent)


def _overwrite_free_space(boot_folder: Path) -> None:
    """The older Imager's firstrun.sh deletes itself, which leaves its content on the partition."""
    filler = boot_folder / FILLER
    room = min(shutil.disk_usage(boot_folder).free, block.holding(boot_folder)[0].size)
    try:
        with filler.open("xb", buffering=0) as file:
            while file.tell() < room:
                file.write(bytes(min(FILLER_STEP, room - file.tell())))
                # FAT has no journal: a power cut loses the clusters that were taken since a flush.
                os.fsync(file.fileno())
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EFBIG):
            raise
    finally:
        _remove(filler)
