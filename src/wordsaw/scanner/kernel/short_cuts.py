"""The part of `Tokenizer` in which a Python frame would cost as much as the work."""

from typing import Any

import cython
from cython import cast, cclass, declare

if not cython.compiled:
    from wordsaw.scanner.kernel.scanner import Scanner


@cclass
class ShortCuts:
    """A base class. The subclass gives `_state`, `__call__` and `_encode`."""

    state: Any
    engine: Scanner
    split_special_tokens = declare(cython.bint, visibility="public")

    @property
    def _state(self) -> Any:
        return self.state

    @_state.setter
    def _state(self, state: Any) -> None:
        self.state, self.engine = state, cast(Scanner, state.engine, typecheck=True)

    def encode(
        self, text: Any, text_pair: Any = None, add_special_tokens: Any = True, **options: Any
    ) -> list[int]:
        """The ids of one text, or of a pair. `options` are those of a call, such as `truncation`."""
        tokenizer: Any = self
        if options:
            return tokenizer(text, text_pair, add_special_tokens=add_special_tokens, **options)["input_ids"]
        engine: Scanner = self.engine  # a reference of its own, as another thread may add tokens
        if text_pair is None and engine is not None:
            return engine.id_list(text, add_special_tokens, self.split_special_tokens)
        return tokenizer._encode(self.state, text, text_pair, add_special_tokens)
