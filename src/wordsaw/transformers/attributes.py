"""What transformers expects to find on a tokenizer, made from what wordsaw holds."""

from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self

from wordsaw.hub import ModelFiles
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.tokenizer.tokenizer import Tokenizer


class Backend(NamedTuple):
    """Stands for a `tokenizers.Tokenizer` and its model, of which the pipelines read one field."""

    continuing_subword_prefix: str | None

    @property
    def model(self) -> Self:
        return self

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"wordsaw's tokenizer has no tokenizers.Tokenizer inside, and so no {name!r}. "
            "Call save_pretrained, and load that folder with transformers."
        )

    def __setattr__(self, name: str, value: object) -> NoReturn:
        self.__getattr__(name)


def stated_switches(pipeline: Pipeline) -> dict[str, Any]:
    """The attributes in which transformers' tokenizers show how they were set up."""
    spaced = any(
        getattr(step, "add_prefix_space", False) or getattr(step, "prepend_scheme", "never") != "never"
        for step in pipeline.splitters
    )
    stated: dict[str, Any] = {"do_lower_case": pipeline.lowers_case, "add_prefix_space": spaced}
    if on := pipeline.switches:
        stated["strip_accents"] = None if on.strip_accents == on.lower_case else on.strip_accents
        stated["tokenize_chinese_chars"] = on.chinese_chars
    return stated


def added_tokens(core: Tokenizer) -> dict[int, Any]:
    from tokenizers import AddedToken

    return {id: AddedToken(**token.fields()) for id, token in core.added_tokens_decoder.items()}


def plain(value: Any) -> Any:
    """A token as its text, also inside a list."""
    if isinstance(value, list):
        return list(map(plain, value))
    return getattr(value, "content", value)


def carried_along(files: ModelFiles) -> dict[str, Any]:
    """What the files hold that decides no id, but that transformers expects its tokenizers to keep."""
    config = files.json("tokenizer_config.json")
    found: dict[str, Any] = {
        name: config[name] for name in ("chat_template", "processor_class") if name in config
    }
    if default := files.find("chat_template.jinja"):
        others = Path(default).parent.glob("additional_chat_templates/*.jinja")
        templates = {path.stem: path.read_text("utf-8") for path in others}
        text = Path(default).read_text("utf-8")
        found["chat_template"] = {"default": text, **templates} if templates else text
    return found
