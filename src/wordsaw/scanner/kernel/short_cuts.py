"""The part of `Tokenizer` in which a Python frame would cost as much as the work."""

from typing import Any

import cython
from cython import cast, cclass, declare

if not cython.compiled:
    from wordsaw.scanner.kernel.scanner import Scanner


@cclass
class CompiledEncode:
    """The base of `Tokenizer`, which gives `__call__` and `_encode`."""

    current: Any
    scanner: Scanner
    split_special_tokens = declare(cython.bint, visibility="public")

    @property
    def engine(self) -> Any:
        return self.current

    @engine.setter
    def engine(self, engine: Any) -> None:
        self.current, self.scanner = engine, cast(Scanner, engine.scanner, typecheck=True)

    def encode(
        self, text: Any, text_pair: Any = None, add_special_tokens: Any = True, **options: Any
    ) -> list[int]:
        """The ids of one text, or of a pair. `options` are those of a call, such as `truncation`."""
        tokenizer: Any = self
        if options:
            return tokenizer(text, text_pair, add_special_tokens=add_special_tokens, **options)["input_ids"]
        scanner: Scanner = self.scanner  # a reference of its own, as another thread may add tokens
        if text_pair is None and scanner is not None:
            return scanner.id_list(text, add_special_tokens, self.split_special_tokens)
        return tokenizer._encode(self.current, text, text_pair, add_special_tokens)
