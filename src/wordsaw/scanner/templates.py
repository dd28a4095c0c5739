"""The special tokens round the texts of a row: the `post_processor` of tokenizer.json."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from wordsaw.scanner.json_fields import LISTS, Fields, refuse


class Template(NamedTuple):
    """The ids round the texts, `before A between B after`, and the token type of each part.

    One text has nothing `between`. The texts keep their types when special tokens are left out.

    >>> pair = bert_templates(101, 102).pair
    >>> pair.frame([7, 8], [9]), pair.types(2, 1)
    ([101, 7, 8, 102, 9, 102], [0, 0, 0, 0, 1, 1])
    """

    before: tuple[int, ...] = ()
    between: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    before_types: tuple[int, ...] = ()
    between_types: tuple[int, ...] = ()
    after_types: tuple[int, ...] = ()
    first_type: int = 0
    second_type: int = 1

    @property
    def size(self) -> int:
        return len(self.before) + len(self.between) + len(self.after)

    def frame(self, first: Iterable[int], second: Iterable[int] = ()) -> list[int]:
        """The ids of a row that holds these texts."""
        return [*self.before, *first, *self.between, *second, *self.after]

    def types(self, first_length: int, second_length: int = 0) -> list[int]:
        """The token types of a row whose texts have so many tokens."""
        first, second = [self.first_type] * first_length, [self.second_type] * second_length
        return [*self.before_types, *first, *self.between_types, *second, *self.after_types]

    def bare(self) -> "Template":
        """This template without its special tokens."""
        return Template(first_type=self.first_type, second_type=self.second_type)


class Templates(NamedTuple):
    """The templates for one text and for a pair, and what becomes of the spans."""

    single: Template = Template()
    pair: Template = Template()
    #: Spans leave out the spaces at the ends of a token, as in MPNet and RoBERTa.
    trim_offsets: bool = False
    #: With `trim_offsets`, the first token of a text or window keeps a leading space if it has just one.
    keep_first_space: bool = False
    #: They are those of `RobertaProcessing`, which alone gives its types to every window of a text.
    roberta: bool = False

    def ids(self) -> set[int]:
        return {*self.single.frame(()), *self.pair.frame(())}

    def to_json(self, token_of: Callable[[int], str | None]) -> dict[str, Any]:
        names = {number: token_of(number) or f"[id {number}]" for number in sorted(self.ids())}
        trimming = {"trim_offsets": self.trim_offsets, "add_prefix_space": self.keep_first_space}
        if self.roberta:
            (cls,), (sep,) = self.single.before, self.single.after
            return {
                "type": "RobertaProcessing",
                "sep": [names[sep], sep],
                "cls": [names[cls], cls],
                **trimming,
            }
        framing = {
            "type": "TemplateProcessing",
            "single": _write_template(self.single, names, "A"),
            "pair": _write_template(self.pair, names, "AB"),
            "special_tokens": {name: {"id": name, "ids": [n], "tokens": [name]} for n, name in names.items()},
        }
        if not self.trim_offsets:
            return framing
        return {"type": "Sequence", "processors": [{"type": "ByteLevel", **trimming}, framing]}


def bert_templates(cls: int, sep: int, cls_type: int = 0) -> Templates:
    single = Template((cls,), (), (sep,), (cls_type,), (), (0,))
    return Templates(single, single._replace(between=(sep,), between_types=(0,), after_types=(1,)))


def roberta_templates(cls: int, sep: int) -> Templates:
    single = Template((cls,), (), (sep,), (0,), (), (0,))
    pair = single._replace(between=(sep, sep), between_types=(0, 0), second_type=0)
    return Templates(single, pair, roberta=True)


def read_templates(file: Fields) -> Templates:
    """The templates of a tokenizer.json. `ByteLevel`, which only trims spans, may come before them."""
    steps = file.steps("post_processor", "processors")
    kinds = [step.get("type", str) for step in steps]
    framing = steps[1:] if kinds[:1] == ["ByteLevel"] else steps
    trimming = [
        step
        for step, kind in zip(steps, kinds, strict=True)
        if kind in ("ByteLevel", "RobertaProcessing") and step.get("trim_offsets", bool)
    ]
    if len(framing) > 1 or len(trimming) > 1:
        refuse(steps[0].origin, "a Sequence of " + ", ".join(kinds))
    templates = _read_framing(framing[0]) if framing else Templates()
    if not trimming:
        return templates
    return templates._replace(trim_offsets=True, keep_first_space=trimming[0].get("add_prefix_space", bool))


def _read_framing(processor: Fields) -> Templates:
    kind = processor.get("type", str)
    if kind == "TemplateProcessing":
        return Templates(_read_template(processor, "single"), _read_template(processor, "pair"))
    if kind not in ("BertProcessing", "RobertaProcessing"):
        refuse(processor.origin, kind)
    cls, sep = (processor.checked_id([*processor.get(role, LISTS), None, None][1]) for role in ("cls", "sep"))
    return bert_templates(cls, sep) if kind == "BertProcessing" else roberta_templates(cls, sep)


def _read_template(processor: Fields, key: str) -> Template:
    gaps: list[tuple[list[int], list[int]]] = [([], [])]  # the ids and types before, between and after texts
    texts, text_types = [], []
    for item in processor.children(key):
        piece = item.child("Sequence" if "Sequence" in item.content else "SpecialToken")
        name, type_id = piece.get("id", str), piece.checked_id(piece.get("type_id", int))
        if "Sequence" in item.content:
            texts.append(name)
            text_types.append(type_id)
            gaps.append(([], []))
        else:
            ids = processor.child("special_tokens").child(name).get("ids", LISTS)
            gaps[-1][0].extend(map(processor.checked_id, ids))
            gaps[-1][1].extend([type_id] * len(ids))
    if texts != (["A"] if key == "single" else ["A", "B"]):
        refuse(f"{processor.origin}: {key}", f"a template with the texts {texts}")
    before, between, after = gaps if key == "pair" else (gaps[0], ([], []), gaps[1])
    parts: list[Any] = [tuple(gap[column]) for column in (0, 1) for gap in (before, between, after)]
    return Template(*parts, *text_types)


def _write_template(template: Template, names: dict[int, str], texts: str) -> list[dict[str, Any]]:
    def special(ids: tuple[int, ...], types: tuple[int, ...]) -> list[dict[str, Any]]:
        return [{"SpecialToken": {"id": names[n], "type_id": t}} for n, t in zip(ids, types, strict=True)]

    first = [{"Sequence": {"id": "A", "type_id": template.first_type}}]
    second = [{"Sequence": {"id": "B", "type_id": template.second_type}}] if "B" in texts else []
    return [
        *special(template.before, template.before_types),
        *first,
        *special(template.between, template.between_types),
        *second,
        *special(template.after, template.after_types),
    ]
