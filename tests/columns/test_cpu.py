"""Every spelling of each vector primitive in cpu.pxd equals a model in Python."""

import operator
import platform
import re
import shutil
import subprocess
from pathlib import Path
from random import Random

import numpy as np
import pytest

SOURCE = (Path(__file__).parents[2] / "src/wordsaw/columns/cpu.pxd").read_text("utf-8")
DECLARED = re.findall(r'^    ([\w ]+) (\w+) "(ws_\w+)"\((.*)\) noexcept', SOURCE, re.MULTILINE)
PRIMITIVES = [
    primitive for primitive in DECLARED if primitive[1] not in ("load", "store")
]  # all calls use those
SHIFTS = (0, 1, 4, 6, 15)
#: The compiler, what runs its program, and the spelling that they should give.
BUILDS = [
    (["cc"], [], {"x86_64": "SSE2", "aarch64": "NEON", "arm64": "NEON"}.get(platform.machine(), "plain C")),
    (["cc", "-DWORDSAW_PLAIN_C"], [], "plain C"),
    (["aarch64-linux-gnu-gcc", "-static"], ["qemu-aarch64"], "NEON"),
]


def each(kind, operation):
    return lambda *vectors: operation(*(vector.view(kind) for vector in vectors)).astype(kind)


def zipped(kind, half):
    return lambda a, b: np.stack([np.split(vector.view(kind), 2)[half] for vector in (a, b)], axis=1)


def narrowed(wide, narrow):
    limits = np.iinfo(narrow)
    return lambda a, b: np.concatenate([a, b]).view(wide).clip(limits.min, limits.max).astype(narrow)


FOUR = ["first", "second", "third", "fourth"]
MODELS = {
    "four32": lambda *items: np.array(items).astype("u4"),
    "both": operator.and_,
    "either": operator.or_,
    "differing": operator.xor,
    "without": lambda a, b: a & ~b,
    "excess8": lambda a, b: np.maximum(a, b) - b,
    "narrow16": narrowed("i2", "u1"),
    "narrow32": narrowed("i4", "i2"),
    "rotate32": lambda a: np.roll(a, -4),
    "swap_halves": lambda a: np.roll(a, 8),
    "low_half": lambda a: a[:8],
    "top_bits": lambda a: np.packbits(a >> 7, bitorder="little"),
}
for width in 1, 2, 4:
    unsigned, signed, bits = f"u{width}", f"i{width}", 8 * width
    MODELS |= {
        f"repeat{bits}": lambda item, width=width: np.tile(item[:width], 16 // width),
        f"add{bits}": each(unsigned, operator.add),
        f"min{bits}": each(unsigned, np.minimum),
        f"max{bits}": each(unsigned, np.maximum),
        f"equal{bits}": each(signed, lambda a, b: np.where(a == b, -1, 0)),
        f"greater{bits}": each(signed, lambda a, b: np.where(a > b, -1, 0)),
        f"shift_left{bits}": lambda a, by, kind=unsigned: a.view(kind) << by,
        f"shift_right{bits}": lambda a, by, kind=unsigned: a.view(kind) >> by,
        f"zip_low{bits}": zipped(unsigned, 0),
        f"zip_high{bits}": zipped(unsigned, 1),
    }


def pairs():
    """Vectors of random bytes and of extreme ones. The second often shares items with the first."""
    random = Random(0)
    for _ in range(200):
        values = random.choice([range(256), (0, 1, 0x7F, 0x80, 0xFF), (0, 0, 0, 0x80, 0xFF)])
        a = random.choices(values, k=16)
        b = [byte if random.random() < 0.6 else random.choice(values) for byte in a]
        yield np.array(a, "u1"), np.array(b, "u1")


def calls():
    """Each primitive's name, its call in C, and its arguments for the model, given the vectors a and b."""
    for kind, name, spelled, parameters in PRIMITIVES:
        for shift in SHIFTS if "int bits" in parameters else [None]:
            arguments = [parameter.split()[-1] for parameter in parameters.split(", ")]
            in_c = {"a": "ws_load(in + 1)", "b": "ws_load(in + 17)", "item": "item", "bits": str(shift)}
            in_c |= {name: f"item + {place}" for place, name in enumerate(FOUR)}
            call = f"{spelled}({', '.join(in_c[argument] for argument in arguments)})"
            keep = (
                f"ws_store(out + 1, {call});" if kind == "Vector" else f"n = {call}; memcpy(out + 1, &n, 8);"
            )
            yield name, keep, [shift if argument == "bits" else argument for argument in arguments]


def program():
    """It reads pairs of vectors, and writes 16 bytes for each call. No address is aligned."""
    steps = "".join(f"memset(out, 0, 17); {keep} fwrite(out + 1, 1, 16, stdout);\n" for _, keep, _ in calls())
    return (
        SOURCE.split('"""')[1].replace("\\\\", "\\")
        + "\n#include <stdio.h>\nint main(void) { uint8_t in[33], out[17]; uint32_t item; uint64_t n;\n"
        + "puts(WS_SPELLING); while (fread(in + 1, 32, 1, stdin)) { memcpy(&item, in + 1, 4);\n"
        + steps
        + "} return 0; }"
    )


def in_range_of_min32(vector):
    return vector.view("u4").clip(0x00800000, 0x7F000000).view("u1")


@pytest.mark.parametrize(
    ("compiler", "runner", "spelling"), BUILDS, ids=["native", "plain C", "emulated Arm"]
)
def test_each_primitive_equals_its_model(compiler, runner, spelling, tmp_path):
    if not all(map(shutil.which, [compiler[0], *runner])):
        pytest.skip(f"needs {' and '.join([compiler[0], *runner])}")
    assert len(DECLARED) == len(set(re.findall(r'"ws_(?!vector)(\w+)"', SOURCE))) > 30
    built = tmp_path / "primitives"
    subprocess.run([*compiler, "-O1", "-xc", "-", "-o", built], input=program().encode(), check=True)
    inputs = [*pairs(), *((in_range_of_min32(a), in_range_of_min32(b)) for a, b in pairs())]
    answer = subprocess.check_output([*runner, built], input=np.array(inputs).tobytes())
    said, _, results = answer.partition(b"\n")
    assert said.decode() == spelling
    results = np.frombuffer(results, "u1").reshape(len(inputs), -1, 16)
    for column, (name, _, arguments) in enumerate(calls()):
        for row in range(len(inputs) // 2 if name == "min32" else 0, len(inputs)):
            given = {"a": inputs[row][0], "b": inputs[row][1], "item": inputs[row][0]}
            given |= {name: int(inputs[row][0].view("u4")[0]) + place for place, name in enumerate(FOUR)}
            expected = MODELS[name](*(given.get(argument, argument) for argument in arguments)).tobytes()
            assert results[row, column].tobytes() == expected.ljust(16, b"\0"), (name, arguments, inputs[row])
