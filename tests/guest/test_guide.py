# SPDX-License-Identifier: GPL-2.0-only
"""The guide: its commands work as printed, and its error messages are real.

Each shell block of the pages has `<!-- test: NAME -->`, `<!-- pi: NAME -->` or
`<!-- system: NAME -->` on the line before it, or stands under a heading that
ends in "(untested)".
"""

import re
from pathlib import Path

import pytest

from common.host import TOP
from guest import converting, python_tools
from guest.check import OOM_REPORT
from guest.disk_tools import programs
from guest.machines import AMD64, FIPS, NEW_CRYPTSETUP, PYTHON, RESTRICTED, STOCK, Guest, on
from guest.samples import message
from guest.test_module import load_time_answers

PAGES = {
    name: (TOP / f"Documentation/{name}.md").read_text()
    for name in ("guide", "raspberry-pi", "recovery", "usage")
}
BLOCK = re.compile(r"(?:<!-- ([^\n]*) -->\n)?```\w*\n(.*?)```", re.DOTALL)

SIGNED_ONLY = [
    Guest(AMD64[0].target, (), "signed", kernel_arguments="module.sig_enforce=1", deep=True)
]

MYSTRIUM = "xymmer-mystrium-plain64"
AES, ADIANTUM = "aes-xts-plain64", "xchacha12,aes-adiantum-plain64"
DATA = message(100_000)

# The guest is root already and has nobody to type a passphrase. Headers are small, and keys
# quick to derive. A cap on Argon2's memory is used in full, as a fast machine would use it.
PRELUDE = """
sudo() {
    case "$*" in
    cryptsetup*luksFormat*) set -- "$@" --offset 4096 ;;
    esac
    case "$*" in
    *--pbkdf-memory*) set -- "$@" --pbkdf-force-iterations 4 ;;
    *luksFormat* | *luksConvertKey*) set -- "$@" --pbkdf pbkdf2 --pbkdf-force-iterations 1000 ;;
    esac
    case $1 in
    cryptsetup | ./mystrium-*) echo secret | "$@" ;;
    e2fsck) "$@" || [ $? = 1 ] ;; # it has repaired something
    *) "$@" ;;
    esac
}

# limited SIZE COMMAND...: run it with that much memory.
limited() (
    mkdir -p /cgroup
    [ -e /cgroup/cgroup.procs ] || mount -t cgroup2 none /cgroup
    echo +memory >/cgroup/cgroup.subtree_control
    group=$(mktemp -dp /cgroup)
    echo $1 >$group/memory.max
    echo 0 >$group/cgroup.procs
    shift
    "$@"
)

hide_modules() {
    unload
    mount -t tmpfs none $modules
}

# old_volume OPTION...: a mounted volume that holds ./data
old_volume() {
    sudo cryptsetup luksFormat --sector-size 512 "$@" $X
    sudo cryptsetup open $X data
    mkfs.ext4 -b 4096 /dev/mapper/data
    mount /dev/mapper/data /srv/data
    cp data /srv/data
}

# read_back DEVICE: open it afresh, and report what it is and holds.
read_back() {
    sudo cryptsetup open $1 data
    mount /dev/mapper/data /srv/data
    cp /srv/data/data out
    cryptsetup status data >out/status
}

modules=/usr/lib/modules/$(uname -r)/extra
trap 'swapoff /dev/mapper/swap || :; umount /srv/data $modules || :
    rm -rf /etc/crypttab /etc/fstab /media/stick' EXIT
mkdir -p /srv/data /media/stick
scratch_loop 12M
X=$disk
"""


def blocks():
    """Yield the heading, the mark and the text of each block."""
    for page in PAGES.values():
        for section in re.split(r"(?m)^#+ ", page):
            for mark, text in BLOCK.findall(section):
                yield section.partition("\n")[0], mark, text


def block(name):
    [text] = [text for _, mark, text in blocks() if mark == f"test: {name}"]
    return text.replace("/dev/sdX1", "$X").replace("/dev/sdY1", "$Y")


def follow(guest, script, files=None, **options):
    return guest.run(PRELUDE + script, {"data": DATA, **(files or {})}, **options)


def status(result, name="status"):
    """Return the fields that `cryptsetup status` printed, without their units."""
    fields = dict(re.findall(r"(?m)^ +([\w ]+): +(.*?) *$", result.text(name)))
    return {key: re.sub(r" \[?(bits|bytes)\]?$", "", value) for key, value in fields.items()}


def assert_intact(result, cipher=MYSTRIUM, key_size="256", sector_size="512"):
    assert result.bytes("data") == DATA
    fields = status(result)
    assert fields["cipher"] == cipher
    assert fields["keysize"] == key_size
    assert fields["sector size"] == sector_size


def test_every_block_is_run_or_said_to_be_untested():
    run_here = re.findall(r'\bblock\("([\w-]+)"\)', Path(__file__).read_text())
    on_a_pi = "".join(path.read_text() for path in TOP.glob("tests/pi/test_*.py"))
    on_a_system = "".join(path.read_text() for path in TOP.glob("tests/system/test_*.py"))
    tested = {f"test: {name}" for name in run_here}
    tested |= {f"system: {name}" for name in re.findall(r'system_block\("(.*?)"\)', on_a_system)}
    tested |= {f"pi: {name}" for name in re.findall(r'\bmanual\("([\w.]+)"\)', on_a_pi)}
    for heading, mark, text in blocks():
        assert mark in ({""} if heading.endswith("(untested)") else tested), text


def test_the_readme_formats_as_the_guide_does():
    readme = (TOP / "README.md").read_text()
    [commands] = [text.splitlines() for _, text in BLOCK.findall(readme) if "luksFormat" in text]
    assert block("format").startswith("\n".join(commands).replace("/dev/sdX1", "$X"))


@on(AMD64)
async def test_data_disk(guest):
    result = await follow(
        guest,
        f"""
        {block("format")}
        cp data /srv/data
        {block("close")}
        {block("tables")}
        mkdir -p /dev/disk/by-uuid # udev's job
        ln -s $X /dev/disk/by-uuid/$(cryptsetup luksUUID $X)
        read -r name source _ </etc/crypttab
        sudo cryptsetup open $source $name
        mount /srv/data
        cp /srv/data/data out
        cryptsetup status data >out/status
        {{ {block("drivers")} }} >out/drivers
        """,
    )
    assert_intact(result)
    assert f"mystrium(xymmer-{guest.implementations[0]})" in result.text("drivers")


@on(PYTHON)
async def test_the_sector_size_that_cryptsetup_picks(guest):
    """These guests have a losetup that can set a device's sector size."""
    result = await follow(
        guest,
        f"""
        losetup --sector-size 4096 $X
        {block("format")}
        cp data /srv/data
        {block("close")}
        read_back $X
        truncate -s 12M image
        sudo cryptsetup luksFormat --cipher {MYSTRIUM} image
        cryptsetup luksDump image >out/image
        """,
    )
    assert_intact(result, sector_size="4096")
    assert "sector: 4096" in result.text("image")


@on(AMD64)
async def test_workqueues_and_discard(guest):
    result = await follow(
        guest,
        f"""
        {block("format")}
        cp data /srv/data
        {block("workqueues")}
        {block("close")}
        read_back $X
        cp out/status out/workqueues

        dd if=/dev/zero of=/srv/data/filler bs=1M count=4 conv=fsync
        rm /srv/data/filler
        sync
        fails 1 fstrim /srv/data
        du -k ${{X##*/}} >out/before
        {block("discard")}
        du -k ${{X##*/}} >out/after
        {block("close")}
        read_back $X
        """,
    )
    assert status(result, "workqueues")["flags"] == "no_read_workqueue no_write_workqueue"
    assert status(result)["flags"] == "discards"  # the earlier flags are gone
    before, after = (int(result.text(name).split()[0]) for name in ("before", "after"))
    assert before - after > 3072  # KiB, of the 4 MiB that were deleted
    assert_intact(result)


@on(AMD64)
async def test_the_cap_fits_half_of_a_small_board(guest):
    result = await follow(
        guest,
        f"""
        {block("small-format")}
        cryptsetup luksDump $X >out/dump
        limited 256M sudo cryptsetup open $X data
        """,
    )
    assert re.search(r"Memory:\s+131072\n", result.text("dump"))


@on(AMD64, quick=[])
async def test_converting_a_key_lets_a_small_board_open_it(guest):
    result = await follow(
        guest,
        f"""
        old_volume --cipher {MYSTRIUM} --pbkdf-memory 524288
        {block("close")}
        fails 137 limited 512M sudo cryptsetup open $X data
        {block("small-convert")}
        limited 256M read_back $X
        """,
        expected_warnings=[OOM_REPORT],
    )
    assert "Killed process" in result.dmesg
    assert_intact(result)


@on(AMD64)
async def test_swap(guest):
    result = await follow(
        guest,
        f"""
        X=/dev/vda
        blkdiscard $X
        {block("swap")}
        cryptsetup status swap >out/status
        limited 8M sh -c 'yes swapped-out-text | head -c 16000000 >pages'
        cp /proc/swaps out
        sync
        dd if=/dev/mapper/swap of=inside bs=1M count=8 iflag=direct
        dd if=$X of=outside bs=1M count=8 iflag=direct
        grep -qF swapped-out-text inside
        fails 1 grep -qF swapped-out-text outside
        uniq pages >out/pages
        rm pages
        """,
    )
    assert status(result)["cipher"] == MYSTRIUM
    assert int(result.text("swaps").split()[-2]) > 4096  # KiB in use
    assert set(result.text("pages").split()) == {"swapped-out-text", "swapped-"}


@on(PYTHON, quick=[])
async def test_moving_in_place_and_back(guest):
    result = await follow(
        guest,
        f"""{python_tools.INSTALL}
        old_volume --cipher {AES}
        sudo() {{
            printf 'secret\\nyes\\n' | "$@" --backup-dir /share/backups {converting.OPTIONS}
        }}
        {block("to-mystrium")}
        cryptsetup status data >out/there
        {block("back")}
        sudo() {{ echo secret | "$@"; }}
        {block("close")}
        hide_modules
        read_back $X
        """,
        python_tools.FILES,
    )
    assert status(result, "there")["cipher"] == MYSTRIUM
    assert_intact(result, ADIANTUM)


@on(NEW_CRYPTSETUP)
async def test_a_new_cryptsetup_moves_to_mystrium_by_itself(guest):
    result = await follow(
        guest,
        f"""
        old_volume --cipher {ADIANTUM}
        {block("reencrypt")}
        {block("keyslots")}
        {block("close")}
        read_back $X
        cryptsetup luksDump $X >out/header
        """,
    )
    assert_intact(result)
    assert re.findall(r"Cipher: +(\S+)", result.text("header")) == [AES]


@on(AMD64 + NEW_CRYPTSETUP)
async def test_cryptsetup_moves_back(guest):
    result = await follow(
        guest,
        f"""
        old_volume --cipher {MYSTRIUM} --sector-size 4096
        {block("to-aes")}
        {block("close")}
        hide_modules
        read_back $X
        """,
    )
    assert_intact(result, AES, key_size="512", sector_size="4096")


@on(AMD64)
async def test_moving_by_copying(guest):
    result = await follow(
        guest,
        f"""
        scratch_loop 12M
        Y=$disk
        old_volume --type luks1 --cipher {AES}
        {block("copy")}
        echo "data UUID=$(cryptsetup luksUUID $X) none" >/etc/crypttab
        {block("new-uuid")}
        grep "^data UUID=$(cryptsetup luksUUID $Y) none" /etc/crypttab
        {block("close")}
        read_back $Y
        """,
    )
    assert_intact(result)


# The kit's programs are for tests/system/test_kit.py, since they take minutes to build.
KIT = """
        mkdir -p build/kit/x86-64
        mv mystrium-mount mystrium-rescue build/kit/x86-64
        (cd build/kit/x86-64 && sha256sum mystrium-* >SHA256SUMS)
        out=$PWD/out
"""


@on(PYTHON)
async def test_a_dead_pi(guest):
    """Its power failed, so the file system was never unmounted. Its last file is in the journal."""
    result = await follow(
        guest,
        f"""{KIT}
        {block("format")}
        {block("kit")}
        mkdir /srv/data/home; cp data /srv/data/home
        mount -o remount,ro /srv/data; mount -o remount,rw /srv/data
        cp data /srv/data/home/last; sync /srv/data/home/last
        cp ${{X##*/}} dead
        {block("close")}
        dd if=dead of=$X bs=1M conv=fsync
        modprobe fuse
        hide_modules

        {{ {block("find")} }} >out/found
        {block("unpack")}
        {block("fetch")}
        cp ../rescued/data $out
        {block("unplug")}
        cmp ../dead $X
        while [ -e plain.img ]; do sleep 0.1; done
        {block("repair")}
        cp /mnt/home/last $out
        {block("unplug")}
        while [ -e plain.img ]; do sleep 0.1; done
        """,
        programs(),
    )
    assert re.search(r'(?m)^/dev/loop.*"crypto_LUKS"', result.text("found"))
    assert result.bytes("data") == result.bytes("last") == DATA


@on(AMD64)
async def test_recovery(guest):
    result = await follow(
        guest,
        f"""
        chmod +x mystrium-rescue
        mkdir -p build/kit
        {block("format")}
        cp data /srv/data
        {block("kit")}
        {block("close")}

        hide_modules
        {{ {block("diagnose")} }} >out/diagnosis || :
        {block("rescue")}
        cp /mnt/data out/rescued
        umount /mnt $modules
        {block("attach")}
        losetup -a | grep plain.img

        dd if=/dev/zero of=$X bs=1M count=1 conv=fsync
        fails 1 cryptsetup isLuks $X
        {block("try-header")}
        cp /srv/data/data out/tried
        {block("restore-header")}
        read_back $X
        """,
        programs(),
    )
    assert result.text("diagnosis") == "The header and the passphrase are good.\n"
    assert result.bytes("rescued") == result.bytes("tried") == DATA
    assert_intact(result)


@on(AMD64)
async def test_kcapi(guest):
    result = await guest.run(block("kcapi") + "cp sealed plain.again out", {"plain": DATA[:1000]})
    assert result.bytes("sealed") != result.bytes("plain.again") == DATA[:1000]


@on([guest for guest in RESTRICTED if guest.target.arch == "amd64" and not guest.suite])
async def test_lifting_the_limit_on_af_alg(guest):
    result = await guest.run(f"""
        sudo() {{ "$@"; }}
        benchmark="cryptsetup benchmark --cipher {MYSTRIUM}"
        fails 1 $benchmark
        {block("af-alg")}
        $benchmark >out/speed
        sysctl -w crypto.af_alg_restrict=1
    """)
    assert "MiB/s" in result.text("speed")


FORMAT = f"sudo cryptsetup luksFormat $X --cipher {MYSTRIUM}"
OPEN = "sudo cryptsetup open $X data"


# Each row of the table of errors, by its first message: a script that provokes all of them.
# `says COMMAND` keeps what a failing command prints.
PROVOKED = {
    "failed: No such file or directory": f"{FORMAT}; hide_modules; says {OPEN}",
    "Module mystrium not found in directory": "says modprobe --set-version 6.0.0 mystrium",
    "Key was rejected by service": "says modprobe mystrium",
    "not approved for FIPS mode": "says modprobe mystrium",
    "wrong result for test vector": "unload; modprobe mystrium_selftest; says insmod damaged.ko",
    "Module mystrium is in use": f"{FORMAT}; {OPEN}; says rmmod mystrium",
    "Check that kernel supports": f"says {FORMAT} --key-size 512",
    "reload ioctl on": f"says {OPEN} --type plain --cipher {MYSTRIUM} --key-size 512",
    "IV mechanism required": f"says {FORMAT} --cipher mystrium-plain64",
    "Device size is not aligned to requested sector size": f"""
        scratch_loop $((4096 * 1000 + 512))
        X=$disk
        says {FORMAT} --sector-size 4096
    """,
    "failed: Invalid argument": f"""
        {FORMAT} --sector-size 4096
        truncate -s $((13 * 1048576 - 33 * 512)) ${{X##*/}}; losetup -c $X
        says {OPEN}
    """,
    "Unsupported encryption sector size": f"says {FORMAT} --type luks1 --sector-size 4096",
    "No key available with this passphrase": f"""
        {FORMAT}
        echo secret >with-newline
        says cryptsetup open --key-file with-newline $X data
    """,
    "Not enough available memory to open a keyslot": f"""
        {FORMAT} --pbkdf-memory 65536
        (ulimit -v 65536; says {OPEN})
        says limited 32M sh -c 'echo secret | cryptsetup open $0 data; exit' $X
    """,
    "is not a valid LUKS device": f"says {OPEN}",
    "Unable to use cipher specification": f"""
        old_volume --cipher {AES}
        cryptsetup luksDump $X | grep -v Epoch >before
        says {block("reencrypt")}
        cryptsetup luksDump $X | grep -v Epoch | diff before -
        {block("close")}
        read_back $X
        cmp data out/data
    """,
    "Discard/TRIM is not supported": f"""
        {block("integrity")}
        cryptsetup close data
        says {OPEN} --allow-discards
    """,
    "Invalid or incomplete multibyte or wide character": f"""
        {block("integrity")}
        dd if=/dev/mapper/data of=/dev/null bs=1M iflag=direct
        dd if=data of=$X bs=4096 seek=2800 count=1 conv=fsync
        says dd if=/dev/mapper/data of=/dev/null bs=1M iflag=direct
    """,
    "(with 256 bits key) is not available": f"""
        hide_modules
        says cryptsetup benchmark --cipher {MYSTRIUM}
    """,
}
SPECIAL_GUESTS = {
    "Key was rejected by service": SIGNED_ONLY[0],
    "not approved for FIPS mode": FIPS[-1],
}


def error_rows():
    """Yield the messages of each row: those that a command prints, and those in the log."""
    for cell in re.findall(r"(?m)^\| (.*?`.*?) \|", PAGES["recovery"]):
        printed, _, logged = cell.replace("Log:", "log:").partition("log:")
        yield [re.findall("`(.*?)`", part) for part in (printed, logged)]


def test_every_error_has_a_script_that_provokes_it():
    assert [(printed + logged)[0] for printed, logged in error_rows()] == list(PROVOKED)


def error_case(printed, logged):
    first = (printed + logged)[0]
    guest = SPECIAL_GUESTS.get(first, AMD64[0])
    marks = [] if guest in AMD64 and logged else [pytest.mark.deep]
    return pytest.param(guest, printed, logged, id=f"{guest}-{first}", marks=marks)


@pytest.mark.parametrize("guest, printed, logged", [error_case(*row) for row in error_rows()])
async def test_error_message(guest, printed, logged):
    answer = load_time_answers("mystrium")[0]
    script = PROVOKED[(printed + logged)[0]]
    files = {}
    if "damaged.ko" in script:
        files["damaged.ko"] = guest.module("mystrium").replace(answer, bytes(len(answer)))
    result = await follow(
        guest,
        f'says() {{ errors "$@" >>out/said; }}\n{script}',
        files,
        expected_warnings=[
            *logged,
            "device-mapper: (table|ioctl): ",
            *([OOM_REPORT] if "Killed" in printed else []),
        ],
    )
    for text in printed:
        assert text in result.text("said")
    for text in logged:
        assert text in result.dmesg


@pytest.mark.parametrize(
    "advice, caveat",
    [
        ("arm_64bit=0", "on trixie: it stops a Pi 4 from booting"),
        ("previous kernel", "a kept kernel"),
        ("| AF_ALG, Linux 6.1", "to 6.6"),
        ("`cryptsetup refresh`", "`cryptsetup resize`"),
    ],
)
def test_advice_that_can_do_harm_has_its_caveat(advice, caveat):
    pages = [TOP / "README.md", *TOP.glob("Documentation/*.md")]
    paragraphs = [" ".join(p.split()) for page in pages for p in page.read_text().split("\n\n")]
    found = [paragraph for paragraph in paragraphs if advice in paragraph]
    assert found and [paragraph for paragraph in found if caveat not in paragraph] == []


@on(STOCK, quick=AMD64)
async def test_a_capi_spec_cannot_be_resized(guest):
    result = await follow(
        guest,
        f"""
        for cipher in {MYSTRIUM} capi:mystrium-plain64; do
            sudo cryptsetup luksFormat --cipher $cipher --key-size 256 $X
            sudo cryptsetup open $X data
            sudo cryptsetup resize --size 2048 data || echo $cipher >>out/failed
            cryptsetup close data
        done
        """,
        expected_warnings=["IV mechanism required", "error adding target to table"],
    )
    assert result.text("failed") == "capi:mystrium-plain64\n"
