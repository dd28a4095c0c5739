"""Reads the protocol buffer of a SentencePiece model."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, pointer
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, u64

# The wire types of a field.
VARINT = declare(cython.const[u64], 0)
EIGHT_BYTES = declare(cython.const[u64], 1)
WITH_LENGTH = declare(cython.const[u64], 2)
FOUR_BYTES = declare(cython.const[u64], 5)


@cfunc
def varint(message: bytes, place: pointer[size]) -> u64:
    value: u64 = 0
    shift: size
    for shift in range(0, 70, 7):
        if place[0] >= len(message):
            break
        byte: u64 = cast(Bytes, cast(cython.p_char, message))[place[0]]
        place[0] += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError("it ends inside a number")


@cython.ccall
def message_fields(message: bytes) -> list[tuple[int, Any]]:
    """The number and value of each field. A value is an `int` if it is a varint, and else `bytes`."""
    fields: list[tuple[int, Any]] = []
    place: size = 0
    while place < len(message):
        tag: u64 = varint(message, address(place))
        number, wire = tag >> 3, tag & 7
        if wire == VARINT:
            fields.append((number, varint(message, address(place))))
            continue
        if wire not in (EIGHT_BYTES, WITH_LENGTH, FOUR_BYTES):
            raise ValueError(f"byte {place - 1} starts no field")
        length: u64 = (
            varint(message, address(place)) if wire == WITH_LENGTH else 4 if wire == FOUR_BYTES else 8
        )
        if length > cast(u64, len(message) - place):
            raise ValueError("it ends inside a field")
        fields.append((number, message[place : place + cast(size, length)]))
        place += length
    return fields


def read_pieces(messages: list[Any]) -> tuple[list[str], list[float], list[int]]:
    """The text, score and type that each `SentencePiece` message holds."""
    texts: list[str] = []
    scores, kinds = [], []
    for message in messages:
        text: Any = None
        kind: Any = 1
        score: cython.float = 0
        for number, value in message_fields(message) if type(message) is bytes else ():
            if number == 1:
                text = value
            elif number == 2 and type(value) is bytes and len(value) == 4:
                memcpy(address(score), cast(cython.p_char, value), 4)
            elif number == 3:
                kind = value
        if type(text) is not bytes:
            raise ValueError(f"piece {len(texts)} has no text")
        texts.append(text.decode())
        scores.append(score)
        kinds.append(kind)
    return texts, scores, kinds
