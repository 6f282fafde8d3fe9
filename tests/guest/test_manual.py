# SPDX-License-Identifier: GPL-2.0-only
"""Documentation/algorithms.md: its table is true, and its commands work as printed."""

import re

from common.backends import implementations
from common.host import TOP
from guest.algorithms import ALGORITHMS, MODULES, OTHER_SPELLINGS, each_module
from guest.machines import AMD64, STOCK, on
from guest.samples import message

PAGE = (TOP / "Documentation/algorithms.md").read_text()

# The guest is root already and has nobody to type a passphrase, and its disk is tiny.
PRELUDE = """
sudo() {
    case "$1 $2" in
    "cryptsetup luksFormat") shift 2; luks_format --offset 1024 "$@" ;;
    *) "$@" <passphrase ;;
    esac
}
: >passphrase
unload
scratch_loop 2M
"""


def test_the_table_lists_every_algorithm():
    rows = [re.findall(r"\|([^|]*)", line) for line in re.findall(r"(?m)^\| `.*\|", PAGE)]
    listed = {row[0].strip(" `"): [cell.strip(" `") for cell in row[1:]] for row in rows}
    for algorithm in set(ALGORITHMS) - set(OTHER_SPELLINGS):
        kind, module, key, iv, _, drivers, _ = listed[algorithm.name]
        assert kind == algorithm.type.replace("hash", "shash")
        assert module == algorithm.module
        sizes = algorithm.key_sizes
        assert set(map(int, re.findall(r"\d+", key))) == {*sizes[:1], *sizes[-1:]}
        assert int(iv or 0) == algorithm.iv_size
        folders = {guest.target.folder for guest in STOCK}
        built = {name for cpu in folders for name in implementations(cpu, algorithm.backends)}
        assert set(drivers.split(", ")) == built


@on(STOCK, quick=AMD64)
@each_module
async def test_commands(guest, module):
    commands = re.search(rf"(?ims)^## (?:\w+-)?{MODULES[module]}$.*?^```sh$(.*?)^```", PAGE)[1]
    result = await guest.run(
        f"""{PRELUDE}{commands.replace("/dev/sdX1", "$disk")}
        drivers {module} >out/drivers
        [ ! -e plain.again ] || cp plain.again out
        """,
        {"plain": message(1000)},
    )
    assert result.text("drivers")
    if "plain.again" in commands:
        assert result.bytes("plain.again") == message(1000)
