"""Finds the answer to a question in a context."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from wordsaw.columns.texts import TextsLike
from wordsaw.models.batching import Ids, Request
from wordsaw.models.model import Model
from wordsaw.models.network import Network
from wordsaw.models.spans import Answer as Answer
from wordsaw.models.spans import Search
from wordsaw.models.tokens import Encoded, InputError, as_strings, checked_count, encode
from wordsaw.tokenizer.tokenizer import Tokenizer

USUAL_WINDOW, USUAL_OVERLAP = 384, 128  # what models are trained with on SQuAD


class Windows(NamedTuple):
    """How one question's context is cut."""

    question: Ids
    context: Ids
    starts: range
    room: int


class QuestionAnswerer(Model):
    """An extractive question-answering model. Make one with `QuestionAnswerer.from_pretrained(name)`."""

    head = "question-answering"

    def __init__(self, network: Network, tokenizer: Tokenizer) -> None:
        super().__init__(network, tokenizer)
        self._template = self._state.templates.pair
        # As in transformers, a model gets token types only if its tokenizer gives them.
        self._typed = "token_type_ids" in tokenizer.model_input_names
        if not self._template.before:
            raise ValueError(f"the tokenizer of {network.name} puts no [CLS] before a question")
        if self._typed and network.token_types and self._template.second_type >= network.token_types:
            raise ValueError(f"the tokenizer marks a second text, but {network.name} has type_vocab_size=1")

    def __call__(
        self,
        question: TextsLike,
        context: TextsLike,
        *,
        top_k: int | None = None,
        handle_impossible_answer: bool = False,
        max_answer_len: int = 15,
        max_seq_len: int | None = None,
        doc_stride: int | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Any:
        """The best `Answer`, or with `top_k` a list of the best. For lists of inputs, a list of those.

        One question can go with several contexts, and one context with several questions. With
        `handle_impossible_answer`, an answer with no text competes with the others. An answer has up to
        `max_answer_len` tokens before it is widened to whole words. A long context is read in windows of
        `max_seq_len` tokens that share `doc_stride`; `progress(done, total)` is called after each.
        """
        self._network.check_open()
        count = 1 if top_k is None else checked_count("top_k", top_k)
        longest = checked_count("max_answer_len", max_answer_len)
        window, overlap = self._window_sizes(max_seq_len, doc_stride)
        questions, contexts = as_strings(question), as_strings(context)
        asked, read = self._encoded("question", questions), self._encoded("context", contexts)
        pairs = _pairs(question, len(questions), context, len(contexts))
        plans = [self._plan(questions, q, asked[q].ids, read[c].ids, window, overlap) for q, c in pairs]
        searches = [Search(contexts[c], read[c], count, longest) for _, c in pairs]

        total = sum(len(plan.starts) for plan in plans)
        requests = (request for job in zip(plans, searches, strict=True) for request in self._requests(*job))
        for done, (request, logits) in enumerate(self._network.run(requests), 1):
            search, start = request.tag
            search.add_window(start, logits)
            if progress:
                progress(done, total)

        found = [search.answers(handle_impossible_answer) for search in searches]
        results = [answers[0] if top_k is None else answers for answers in found]
        return results[0] if isinstance(question, str) and isinstance(context, str) else results

    def _window_sizes(self, window: int | None, overlap: int | None) -> tuple[int, int]:
        positions = self._network.positions
        window = min(USUAL_WINDOW, positions) if window is None else window
        window = checked_count("max_seq_len", window, least=self._template.size + 2, most=positions)
        overlap = min(USUAL_OVERLAP, window // 2) if overlap is None else overlap
        return window, checked_count("doc_stride", overlap, least=0, most=window - 1)

    def _encoded(self, kind: str, texts: Sequence[str]) -> list[Encoded]:
        encoded = encode(self._state, texts)
        for row, tokens in enumerate(encoded):
            if not len(tokens.ids):
                raise InputError(kind, row, texts[row], "is empty. It needs at least one word.")
        return encoded

    def _plan(
        self, questions: Sequence[str], row: int, question: Ids, context: Ids, window: int, overlap: int
    ) -> Windows:
        room = window - self._template.size - len(question)
        if len(context) <= room:
            return Windows(question, context, range(1), room)
        if room <= overlap:
            problem = (
                f"is too long: its {len(question)} tokens leave {max(room, 0)} of a window of {window} "
                f"for the context, and windows overlap by {overlap}. "
                "Shorten it, raise max_seq_len or lower doc_stride."
            )
            raise InputError("question", row, questions[row], problem)
        return Windows(question, context, range(0, len(context) - overlap, room - overlap), room)

    def _requests(self, plan: Windows, search: Search) -> Iterator[Request]:
        template = self._template
        front = [*template.before, *plan.question.tolist(), *template.between]
        front_types = [
            *template.before_types,
            *[template.first_type] * len(plan.question),
            *template.between_types,
        ]
        for start in plan.starts:
            part = plan.context[start : start + plan.room].tolist()
            ids = np.array([*front, *part, *template.after], np.int32)
            types = np.array(
                [*front_types, *[template.second_type] * len(part), *template.after_types], np.int32
            )
            wanted = np.arange(len(front) - 1, len(front) + len(part))
            wanted[0] = 0  # [CLS], which stands for "no answer"
            yield Request(ids, types * self._typed, wanted, (search, start))


def _pairs(question: TextsLike, questions: int, context: TextsLike, contexts: int) -> list[tuple[int, int]]:
    """The row of the question and of the context for each result."""
    if isinstance(question, str):
        return [(0, row) for row in range(contexts)]
    if isinstance(context, str):
        return [(row, 0) for row in range(questions)]
    if questions != contexts:
        raise ValueError(
            f"got {questions} questions and {contexts} contexts. Pass as many of each, or one str."
        )
    return [(row, row) for row in range(questions)]
