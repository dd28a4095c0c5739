import json
import pickle
import runpy
from pathlib import Path
from random import Random

import pytest

from tests.unicode.normalizers import (
    RULES,
    Comparison,
    charsmap,
    check_a_random_sequence,
    random_text,
    reference,
)
from wordsaw.unicode.classes import characters_in
from wordsaw.unicode.normalization import normalization
from wordsaw.unicode.rules import tables
from wordsaw.unicode.steps import (
    FORMS,
    BertNormalizer,
    Lowercase,
    NormalForm,
    Precompiled,
    Replace,
    Strip,
    StripAccents,
    Tail,
    read_steps,
    split_tail,
    write_steps,
)

NFC, NFKC, NFD, NFKD = map(NormalForm, FORMS)
MAP = Precompiled(charsmap(RULES))
COLLAPSE = Replace(" {2,}", " ", regex=True)
QUOTES = Replace("``", '"'), Replace("''", '"')
SEQUENCES = {
    **{form.name: (form,) for form in (NFC, NFKC, NFD, NFKD)},
    "trained": (NFD, Lowercase(), StripAccents()),
    "folded": (NFKC, Lowercase()),
    "bert after NFKC": (NFKC, BertNormalizer(handle_chinese_chars=False)),
    "map": (MAP,),
    "albert": (*QUOTES, NFKD, StripAccents(), Lowercase(), MAP),
    "deberta": (Replace(r"\s{2,}|[\n\r\t]", " ", regex=True), NFC),
}
EVERY_CHARACTER = characters_in([0, 0xD7FF, 0xE000, 0x10FFFF])


@pytest.mark.parametrize("name", SEQUENCES)
def test_awkward_text_is_normalised_as_by_the_reference(name):
    comparison, random = Comparison(SEQUENCES[name]), Random(name)
    for _ in range(1500):
        comparison.check(random_text(random))


@pytest.mark.parametrize(
    "seed", [*range(10), *(pytest.param(n, marks=pytest.mark.slow) for n in range(10, 60))]
)
def test_any_sequence_with_any_character_map_is_right(seed):
    check_a_random_sequence(Random(seed), 300)


def check_every_code_point(steps):
    comparison = Comparison(steps)
    text = "|".join(EVERY_CHARACTER)
    assert comparison.ours.apply(text) == comparison.theirs.normalize_str(text)
    assert comparison.images == comparison.ours.chain.images(EVERY_CHARACTER)
    return comparison


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps", [(NFC,), (NFKC,), (NFKD,), SEQUENCES["trained"], (BertNormalizer(),)], ids=repr
)
def test_every_code_point(steps):
    check_every_code_point(steps)


@pytest.mark.hub
@pytest.mark.parametrize("model", ["FacebookAI/xlm-roberta-base", "albert/albert-base-v2"])
def test_the_character_map_of_real_models(model):
    from huggingface_hub import hf_hub_download

    saved = json.loads(Path(hf_hub_download(model, "tokenizer.json")).read_bytes())["normalizer"]
    steps, random = read_steps(saved), Random(model)
    assert write_steps(steps) == saved
    comparison = check_every_code_point(steps)
    for _ in range(5000):
        comparison.check(random_text(random))
    assert comparison.careful.isdisjoint("The 2 saws, “北京”，é हिन्दी ภาษาไทยที่ 한국어 русский\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "contexts"),
    [
        ("map", ["²_", "_\u0301", "_²\u0301", "©_\u200d™\u0301", "क_\u0958\u0301", "_\u094d\u0958\u0301"]),
        ("NFKC", ["e_\u0301", "_\u0334\u0301", "\u0345_", "_\u11a8"]),
    ],
)
def test_each_character_beside_those_that_it_may_join(name, contexts):
    characters = characters_in([0, 0xD7FF, 0xF900, 0x1FFFF, 0xE0000, 0xE0FFF])
    for context in contexts:
        text = "\0".join(context.replace("_", char) for char in characters)
        assert normalization(SEQUENCES[name]).apply(text) == reference(SEQUENCES[name]).normalize_str(text)


def test_ordinary_text_stays_off_the_slow_path():
    assert not normalization(SEQUENCES["trained"]).careful
    for name in ("NFC", "NFKC", "map"):
        comparison, text = Comparison(SEQUENCES[name]), "It's a café in 北京，서울 or Москва.\n"
        assert comparison.careful.isdisjoint(text)
        assert not any(map(comparison.ours.chain.is_attached, text, text[1:]))


def test_a_deleted_character_shifts_no_span():
    normalize = normalization((MAP,)).chain.normalize
    assert normalize("\x01ab") == ("ab", [1, 2])
    assert normalize("ﬁ\x01a") == ("fia", [0, 0, 2])


@pytest.mark.parametrize("name", ["NFC", "albert"])
def test_an_endless_run_of_marks_is_right(name):
    text = "e" + "\u0301\u0323\u094d\u200d" * 10 + "\u0301\u0323\u0f73" * 50_000
    assert normalization(SEQUENCES[name]).apply(text) == reference(SEQUENCES[name]).normalize_str(text)


@pytest.mark.parametrize(
    ("steps", "others", "tail"),
    [
        ([MAP, Strip(False, True), COLLAPSE], [MAP], Tail(True, False, True)),
        ([MAP, Strip(), Replace(" {2,}", "▁", regex=True)], [MAP], Tail(True, True, True)),
        ([Strip(True, False), NFC, Lowercase()], [NFC, Lowercase()], Tail(False, True, False)),
        (
            [Replace(" {2,}", "▁", regex=True), Strip()],
            [Replace(" {2,}", "▁", regex=True)],
            Tail(False, True, True),
        ),
        ([COLLAPSE, MAP], [COLLAPSE, MAP], Tail()),
        ([Strip(), NFKC], [Strip(), NFKC], Tail()),
    ],
)
def test_only_what_can_wait_goes_in_the_tail(steps, others, tail):
    assert split_tail(steps) == (tuple(others), tail)


def test_steps_are_plain_values():
    steps = (*SEQUENCES["albert"], BertNormalizer(), Strip(), COLLAPSE, Replace(" {2,}", " "), NFC)
    assert len(set(steps)) == len(steps)
    assert pickle.loads(pickle.dumps(steps)) == read_steps(write_steps(steps)) == steps
    assert json.loads(reference(steps).__getstate__()) == write_steps(steps)
    with pytest.raises(AttributeError, match="cannot be changed"):
        NFC.name = "NFD"


@pytest.mark.parametrize(
    ("normalizer", "message"),
    [
        ({"type": "Nmt"}, "'Nmt' is not supported"),
        ({"type": "Replace", "pattern": {"Regex": "a+"}, "content": ""}, "'a\\+' is not supported"),
        ({"type": "Replace", "pattern": {"String": ""}, "content": ""}, "empty pattern"),
        ({"type": "Replace", "pattern": {"String": "a"}, "content": "\0"}, "U\\+0000"),
        ({"type": "Replace", "pattern": {}, "content": ""}, "Replace is damaged"),
        ({"type": "Sequence", "normalizers": [3]}, "must be a JSON object"),
        ({"type": "Precompiled", "precompiled_charsmap": "A"}, "not base64"),
        (write_steps([Strip(), NFKC]), "Strip is supported only as one of the last steps"),
        (write_steps([MAP, MAP]), "more than one Precompiled"),
        (write_steps([Replace("a", "aa")] * 30), "into more than 255"),
        (write_steps([Precompiled(MAP.charsmap[:-1])]), "damaged: a replacement has no end"),
        (write_steps([Precompiled(MAP.charsmap[:999])]), "damaged: its length is wrong"),
        (write_steps([Precompiled(MAP.charsmap[:-3] + b"\xff\xff\0")]), "damaged: a rule is not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_run_is_refused_by_name(normalizer, message):
    with pytest.raises(ValueError, match=message):
        normalization(split_tail(read_steps(normalizer))[0])


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_classes_are_what_their_generator_makes(monkeypatch):
    tools = Path(__file__).parents[2] / "tools"
    monkeypatch.syspath_prepend(tools)
    tool = runpy.run_path(str(tools / "probe_classes.py"))
    assert tool["probe"](tool["ALL_POINTS"]) == tables("classes")
