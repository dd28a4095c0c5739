"""The Python objects that own tables and chains of passes, and fill them."""

from collections.abc import Iterable, Sequence
from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, pointer
from cython.cimports.cpython.unicode import PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from cython.cimports.libc.string import memset

if not cython.compiled:
    from wordsaw.columns.kernel.native import Points, memory_of, size, u16, u32, u64
    from wordsaw.unicode.kernel.clusters import (
        CLUSTER_CLOSED_SYLLABLE,
        CLUSTER_CONSONANT,
        CLUSTER_CONTROL,
        CLUSTER_EXTENDS,
        CLUSTER_INSIDE_CONJUNCT,
        CLUSTER_INSIDE_PICTURE,
        CLUSTER_LEAD,
        CLUSTER_LINKER,
        CLUSTER_OPEN_SYLLABLE,
        CLUSTER_PICTURE,
        CLUSTER_PREPEND,
        CLUSTER_TAIL,
        CLUSTER_VOWEL,
    )
    from wordsaw.unicode.kernel.form_segments import FORM_CHANGES, FORM_JOINS
    from wordsaw.unicode.kernel.point_tables import (
        FIRST_PLANE_END,
        LAST_PAGE,
        PAGE_BITS,
        TRAIT_BITS,
        JointRule,
        PointTable,
        joint_key,
        joint_rule,
        point_slot,
    )
    from wordsaw.unicode.kernel.stretches import (
        ATTACHED_TO_NEXT,
        ATTACHED_TO_PREVIOUS,
        BLANKS_PASS,
        CLUSTER_PASS,
        FORM_PASS,
        MAP_PASS,
        STRING_PASS,
        Chain,
        Pass,
        Stretch,
        free_stretch,
        is_attached,
        normalize_stretch,
        reserve_stretch,
    )

# The kernel's constants, for the Python that describes passes.
PASS_KINDS = {
    "map": MAP_PASS,
    "form": FORM_PASS,
    "clusters": CLUSTER_PASS,
    "string": STRING_PASS,
    "blanks": BLANKS_PASS,
}
TRAITS = {
    "changes": FORM_CHANGES,
    "joins": FORM_JOINS,
    "to previous": ATTACHED_TO_PREVIOUS,
    "to next": ATTACHED_TO_NEXT,
    "extending": CLUSTER_EXTENDS,
    "inside picture": CLUSTER_INSIDE_PICTURE,
    "inside conjunct": CLUSTER_INSIDE_CONJUNCT,
    "linker": CLUSTER_LINKER,
    "control": CLUSTER_CONTROL,
    "prepend": CLUSTER_PREPEND,
    "picture": CLUSTER_PICTURE,
    "consonant": CLUSTER_CONSONANT,
    "lead": CLUSTER_LEAD,
    "vowel": CLUSTER_VOWEL,
    "tail": CLUSTER_TAIL,
    "open syllable": CLUSTER_OPEN_SYLLABLE,
    "closed syllable": CLUSTER_CLOSED_SYLLABLE,
}


@cfunc
def owned_zeros(owners: list[Any], count: size, width: size) -> cython.p_void:
    owners.append(bytearray(count * width))
    return memory_of(owners[len(owners) - 1]).data


@cfunc
def owned_points(owners: list[Any], text: str) -> Points:
    points: Points = cast(Points, owned_zeros(owners, len(text), cython.sizeof(u32)))
    index: size
    for index in range(len(text)):
        points[index] = ord(text[index])
    return points


@cython.final
@cclass
class CompiledTable:
    """`images` are by one character, or by two or three. `traits` are characters, and bits that they get."""

    table: PointTable
    owners: list[Any]

    def __init__(self, images: dict[str, str], traits: Sequence[tuple[str, int]] = ()) -> None:
        self.owners = []
        self.give_pages([*images, *[characters for characters, _ in traits]])
        self.set_images(images)
        characters: str
        bits: u32
        character: cython.Py_UCS4
        for characters, bits in traits:
            for character in characters:
                point_slot(address(self.table), ord(character))[0] |= bits

    @cfunc
    def give_pages(self, texts: list[str]) -> object:
        pages: pointer[u16] = cast(pointer[u16], owned_zeros(self.owners, LAST_PAGE + 1, cython.sizeof(u16)))
        blocks: size = 1
        text: str
        character: cython.Py_UCS4
        for text in texts:
            for character in text:
                if ord(character) >= FIRST_PLANE_END and not pages[ord(character) >> PAGE_BITS]:
                    pages[ord(character) >> PAGE_BITS] = blocks
                    blocks += 1
        self.table.pages = pages
        entries: size = FIRST_PLANE_END + (blocks << PAGE_BITS)
        self.table.entries = cast(Points, owned_zeros(self.owners, entries, cython.sizeof(u32)))
        return None

    @cfunc
    def set_images(self, images: dict[str, str]) -> object:
        source: str
        image: str
        room: size = 1
        slots: size = 1
        joint_count: size = 0
        for source, image in images.items():
            room += len(image) + 1
            joint_count += len(source) > 1
        if room >> 32 - TRAIT_BITS:
            raise ValueError("the normalizer has more replacements than wordsaw can hold")
        while slots < 4 * joint_count:
            slots *= 2
        self.table.joint = cast(pointer[JointRule], owned_zeros(self.owners, slots, cython.sizeof(JointRule)))
        self.table.joint_mask = slots - 1
        self.table.images = cast(Points, owned_zeros(self.owners, room, cython.sizeof(u32)))
        place: u32 = 1
        for source, image in images.items():
            self.set_image(source, image, place)
            place += len(image) + 1
        return None

    @cfunc
    def set_image(self, source: str, image: str, place: u32) -> object:
        self.table.images[place] = len(image)
        index: size
        for index in range(len(image)):
            self.table.images[place + 1 + index] = ord(image[index])
        key: u64 = 0
        for index in range(len(source)):
            key = joint_key(key, ord(source[index]))
        if len(source) == 1:
            point_slot(address(self.table), key)[0] = place << TRAIT_BITS
        else:
            rule: pointer[JointRule] = joint_rule(address(self.table), key)
            rule.key, rule.place = key, place
        return None


@cython.final
@cclass
class CompiledChain:
    """Passes that run one after the other. Each has a `kind`, a `table`, a `pattern` and a `content`."""

    chain: Chain
    owners: list[Any]

    def __init__(self, passes: Sequence[Any], attachments: CompiledTable) -> None:
        self.owners = [attachments]
        self.chain.passes = cast(pointer[Pass], owned_zeros(self.owners, len(passes), cython.sizeof(Pass)))
        self.chain.attachments = address(attachments.table)
        for described in passes:
            table: CompiledTable = described.table
            self.owners.append(table)
            step: pointer[Pass] = self.chain.passes + self.chain.count
            step.kind, step.table = described.kind, address(table.table)
            step.pattern, step.pattern_length = (
                owned_points(self.owners, described.pattern),
                len(described.pattern),
            )
            step.content, step.content_length = (
                owned_points(self.owners, described.content),
                len(described.content),
            )
            self.chain.count += 1

    @property
    def address(self) -> int:
        """Where the `Chain` is, for as long as this object lives."""
        return cast(cython.size_t, address(self.chain))

    def is_attached(self, before: str, character: str) -> bool:
        return is_attached(address(self.chain), ord(before), ord(character))

    def normalize(self, text: str) -> tuple[str, list[int]]:
        """The normalised text, and the index in `text` that each of its characters comes from."""
        stretch = declare(Stretch)
        memset(address(stretch), 0, cython.sizeof(Stretch))
        try:
            return self.run(address(stretch), text), [
                stretch.origins[index] for index in range(stretch.length)
            ]
        finally:
            free_stretch(address(stretch))

    def images(self, characters: Iterable[str]) -> dict[str, str]:
        """What each of the characters becomes by itself, if that is anything else."""
        stretch = declare(Stretch)
        memset(address(stretch), 0, cython.sizeof(Stretch))
        images = {}
        try:
            for character in characters:
                image: str = self.run(address(stretch), character)
                if image != character:
                    images[character] = image
            return images
        finally:
            free_stretch(address(stretch))

    @cfunc
    def run(self, stretch: pointer[Stretch], text: str) -> str:
        if not reserve_stretch(stretch, len(text)):
            raise MemoryError
        stretch.length = len(text)
        index: size
        for index in range(len(text)):
            stretch.points[index], stretch.origins[index] = ord(text[index]), index
        if not normalize_stretch(address(self.chain), stretch):
            raise MemoryError
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, stretch.points, stretch.length)
