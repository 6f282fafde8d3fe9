# SPDX-License-Identifier: GPL-2.0-only
"""Leaks that the checks must find, by the function that each is planted in."""

from lib_build import Fault, on_entry

BRANCH = 'if ({} & 1) {{ asm volatile("nop"); }}'
INDEX = "{{ static volatile u8 table[256]; table[(u8)({})]++; }}"


def before(file, line, leak):
    return Fault(file, line, f"{leak}\n{line}")


IN_C = {
    "multimix_setkey": before(
        "lib/xymmer/multimix.c", "g512_permute(state, KEY_ROUNDS);", BRANCH.format("raw[len - 1]")
    ),
    "xymmer_xor_blocks_generic": before(
        "lib/xymmer/loops_generic.c", "memzero_explicit(&terms,", INDEX.format("q->w[0]")
    ),
    "chaskey_blocks": before("lib/chaskey/chaskey.c", "v0 ^= get_", INDEX.format("data[0]")),
    "mysterion_encrypt": before(
        "lib/mysterion/mysterion.c",
        "add_key(w, key->rows[0]);\n\tfor",
        INDEX.format("key->rows[0][0]"),
    ),
    "sanse_verify": Fault(
        "lib/sanse/sanse.c",
        "err = verdict(state->tag, state->right_tag);",
        "err = 0;"
        "for (int i = 0; i < 16 && !err; i++) err = state->tag[i] - state->right_tag[i];"
        "err = err ? -EBADMSG : 0;",
    ),
    "gimli_verify": Fault(
        "lib/gimli/gimli.c",
        "forged = crypto_memneq(state->s, tag, GIMLI_TAG_SIZE);",
        "forged = false;"
        "for (int i = 0; i < GIMLI_TAG_SIZE && !forged; i++) forged = state->s[i] != tag[i];",
    ),
}

# The file, and a leak of the first byte of Gimli's state or of Xymmer's
BRANCH_IN_ASSEMBLY = {
    "amd64": ("arch/x86/gimli-avx2.S", "testb $1, (%rdi); jz 9f; nop; 9:"),
    "armhf": ("gimli-neon.S", "ldrb ip, [r0]; tst ip, #1; beq 9f; nop; 9:"),
    "arm64": ("arch/arm64/gimli-neon.S", "ldrb w9, [x0]; tbz w9, #0, 9f; nop; 9:"),
}
INDEX_IN_ASSEMBLY = {
    "amd64": ("arch/x86/g512-core.S", "movzbl (%rcx), %eax; orb $0, (%rsp, %rax)"),
    "armhf": ("g512-neon-core.S", "ldrb ip, [r3]; ldrb ip, [sp, ip]"),
    "arm64": ("arch/arm64/g512-neon-core.S", "ldrb w9, [x3]; ldrb w9, [sp, x9]"),
}


def for_cpu(cpu):
    backend = "avx2" if cpu == "amd64" else "neon"
    leaks = dict(IN_C)
    loop = "xor_rows(state, dst, src, rows);"
    leaks[f"cryptmt3_xor_rows_{backend}"] = Fault(
        "lib/cryptmt3/vector.c", loop, BRANCH.format("state->y[0] >> 8") + loop
    )
    for loop, (file, leak) in {
        "gimli_blocks": BRANCH_IN_ASSEMBLY[cpu],
        "xymmer_xor_blocks": INDEX_IN_ASSEMBLY[cpu],
    }.items():
        leaks[f"{loop}_{backend}"] = on_entry(file, loop, backend, leak)
    return leaks
