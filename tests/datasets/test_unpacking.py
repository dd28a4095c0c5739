"""Compressed files and archives give all their rows, or an error."""

import gzip
from itertools import pairwise
from random import Random

import pytest

from tests.datasets.samples import CODECS, ENDINGS, put, sentences, tarred, write, zipped
from wordsaw import InputError, TextDataset


@pytest.fixture
def read(tmp_path):
    return lambda name, data: [row["text"] for row in TextDataset(put(tmp_path, {name: data}) / name)]


@pytest.mark.parametrize("codec", CODECS)
def test_every_stream_of_a_file_is_read(read, codec):
    assert read(f"a.txt.{codec}", b"".join(map(CODECS[codec], [b"a\n", b"", b"b", b"c\n"]))) == ["a", "bc"]


@pytest.mark.parametrize("codec", CODECS)
def test_padding_is_passed_over_or_refused_and_junk_is_refused(read, codec):
    first, second = CODECS[codec](b"a\n"), CODECS[codec](b"b\n")
    if codec in ("zst", "lz4"):  # whose formats have no padding
        with pytest.raises(InputError, match="damaged"):
            read(f"a.txt.{codec}", first + bytes(4) + second)
    else:
        assert read(f"a.txt.{codec}", first + bytes(100_000) + second + bytes(8)) == ["a", "b"]
    with pytest.raises(InputError, match=rf"a\.txt\.{codec}: cannot be read"):
        read(f"a.txt.{codec}", first + b"junk" + second)


def test_an_archive_is_read_like_a_folder(read):
    files = {"in/a.csv": b"text\none", "in/b.jsonl.gz": gzip.compress(b'{"text": "two"}')}
    files |= {"in/README.txt": b"no", "__MACOSX/in/._a.csv": b"no", "in/.hidden.txt": b"no"}
    for name, data in {
        "a.zip": zipped(files),
        "a.tar": tarred(files),
        "piped": CODECS["xz"](tarred(files)),
    }.items():
        with pytest.warns(UserWarning, match=r"left out in/README\.txt in"):
            assert read(name, data) == ["one", "two"]


@pytest.mark.parametrize("member", ["-", "a.csv.zip"])
def test_a_member_may_have_its_format_from_the_name_of_the_archive(read, member):
    assert read("a.csv.zip", zipped({member: b"text\none"})) == ["one"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.zip", zipped({"b.jsonl": b"{}\n{"}), r"a\.zip/b\.jsonl, line 2: broken JSON"),
        ("a.zip", zipped({"wiki_00": b"a"}), "it holds wiki_00. Pass format="),
        ("a.zip", zipped({"b.zip": zipped({})}), "another archive"),
        ("a.xlsx", zipped({"[Content_Types].xml": b""}), "workbook"),
        ("a.tar", tarred({"a.txt": b"a"}) * 2, "more data follows"),
        ("a.txt.gz", b"", "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(read, name, data, message):
    with pytest.raises(InputError, match=message):
        read(name, data)


def saved(folder, random, ending, texts):
    """The texts in a format, spelled in one of the ways that it allows."""
    options = {"ensure_ascii": random.random() < 0.5} if "json" in ending else {}
    options |= {"indent": random.choice([None, 2])} if ending == "json" else {}
    path = write(
        folder / f"saved.{ending}", {"n": list(map(str, range(len(texts)))), "text": texts}, **options
    )
    data = path.read_bytes()
    path.unlink()
    return data.replace(b"\n", random.choice([b"\n", b"\r\n", b"\r"])) if ending in ("txt", "jsonl") else data


def packed(random, name, data, packing):
    """A file's name and bytes in an archive or not, and then compressed as one or two streams or not."""
    for step in packing:
        if step in CODECS:
            cuts = [0, *random.sample(range(1, len(data)), random.randint(0, 1)), len(data)]
            data = b"".join(CODECS[step](data[start:stop]) for start, stop in pairwise(cuts))
        else:
            data = {"zip": zipped, "tar": tarred}[step]({name: data})
        name = f"{name}.{step}"
    return name, data


PACKINGS = [(), ("zip",), ("tar",), ("gz", "tar"), *((codec,) for codec in CODECS)]
PACKINGS += [("tar", codec) for codec in CODECS]


@pytest.mark.parametrize("seed", range(3))
def test_random_rows_in_files_of_every_kind_come_back_equal(tmp_path, small_blocks, seed):
    random, expected = Random(seed), []
    kinds = [(ending, packing) for ending in ENDINGS for packing in PACKINGS]
    for number, (ending, packing) in enumerate(random.sample(kinds, len(kinds))):
        texts = sentences(random.randint(1, 12), random.random())
        if ending != "txt":
            texts += random.sample([None, "a\nb", 'x\t"y', "\r\n,", "\ufeff", "{[\\"], 2)
        name, data = packed(random, f"{number:03}.{ending}", saved(tmp_path, random, ending, texts), packing)
        put(tmp_path, {name: data})
        expected += texts
    assert [row["text"] for row in TextDataset(tmp_path)] == expected


# Bare text has no end mark, so nothing shows that it was cut at the end of a line.
WITH_AN_END = [(ending, ()) for ending in ("json", "parquet", "arrow", "arrows")]
WITH_AN_END += [(ENDINGS[number % len(ENDINGS)], packing) for number, packing in enumerate(PACKINGS[1:])]


@pytest.mark.parametrize(("ending", "packing"), WITH_AN_END, ids=str)
def test_a_copy_that_is_cut_short_or_damaged_never_gives_fewer_rows(tmp_path, read, ending, packing):
    random, texts = Random(str(packing)), sentences(60)
    name, data = f"a.{ending}", saved(tmp_path, random, ending, texts)
    if packing[:1] in (("zip",), ("tar",)):  # several members, so that one can go missing
        data = {"zip": zipped, "tar": tarred}[packing[0]]({name: data, f"b.{ending}": data})
        name, texts, packing = f"a.{packing[0]}", texts * 2, packing[1:]
    for step in packing:
        name, data = f"{name}.{step}", CODECS.get(step, lambda data, name=name: tarred({name: data}))(data)
    assert read(name, data) == texts
    used = len(data.rstrip(b"\0"))
    cuts = [*range(1, 9), *range(512, used, 512), *random.sample(range(1, used), 15), *range(used - 12, used)]
    copies = [data[:cut] for cut in cuts]
    if packing or name.endswith("zip"):  # the others have no checksum
        for place in [*range(6), *random.sample(range(len(data)), 25)]:
            copies.append(data[:place] + bytes([data[place] ^ 1 << random.randrange(8)]) + data[place + 1 :])
    refused = 0
    for copy in copies:
        try:
            assert len(list(TextDataset(put(tmp_path, {name: copy}) / name))) >= len(texts)
        except InputError as error:
            refused += name in error.file
    assert refused > len(cuts) // 2


def test_an_arrow_stream_must_reach_its_end_mark(tmp_path, read):
    data = write(tmp_path / "whole.arrows", sentences(25)).read_bytes()
    for copy in (data[:-8], data * 2):
        with pytest.raises(InputError, match="the mark that ends an Arrow stream"):
            read("a.arrows", copy)


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar", tarred)])
def test_an_archive_gives_no_row_twice(read, name, pack):
    strays = {
        "a copy.txt": b"a\n",
        "d\\README.txt": b"r\n",
        "tokenizer_config.json": b"{}",
        "vocab.txt": b"v",
    }
    with pytest.warns(UserWarning, match="left out"):
        assert read(name, pack({"a.txt": b"a\n"} | strays)) == ["a"]
    for again in ({"./a.txt": b"a\nb\n"}, {"a.txt.gz": gzip.compress(b"a\n")}):
        with pytest.raises(InputError, match=r"holds both a\.txt and a\.txt"):
            read(name, pack({"a.txt": b"a\n"} | again))


def test_a_copy_that_a_tar_stores_before_its_original_is_refused(read):
    with pytest.raises(InputError, match=r"a copy\.txt, and this is a copy"):
        read("a.tar", tarred({"a copy.txt": b"a\n", "a.txt": b"a\n"}))


def test_zips_end_to_end_are_refused(read):
    with pytest.raises(InputError, match="several zips"):
        read("a.zip", zipped({"a.txt": b"a\n"}) + zipped({"b.txt": b"b\n"}))


def test_parquet_files_end_to_end_are_refused(read, tmp_path):
    first, second = (write(tmp_path / f"{text}.parquet", [text]).read_bytes() for text in "ab")
    with pytest.raises(InputError, match="several Parquet files"):
        read("joined.parquet", first + second)
