"""Finds the answer to a question in a context."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict, Unpack, overload

import numpy as np

from wordsaw.batches.planner import Window
from wordsaw.checks import at_least, within
from wordsaw.columns.texts import TextsLike
from wordsaw.hub import ModelFiles
from wordsaw.models.heads import SpanEnds
from wordsaw.models.runtime.batching import Integers, Request
from wordsaw.models.runtime.network import Network
from wordsaw.models.tasks.answer_spans import Answer as Answer
from wordsaw.models.tasks.answer_spans import Search
from wordsaw.models.tasks.inputs import Aligned, TextError, aligned, paired
from wordsaw.models.tasks.task import Task
from wordsaw.models.tasks.words import find_words
from wordsaw.tokenizer.tokenizer import Tokenizer

USUAL_WINDOW, USUAL_OVERLAP = 384, 128  # what models are trained with on SQuAD


class AnswerOptions(TypedDict, total=False):
    handle_impossible_answer: bool
    max_answer_len: int
    max_seq_len: int | None
    doc_stride: int | None
    progress: Callable[[int, int], object] | None


class QuestionAnswerer(Task):
    """An extractive question-answering model. Make one with `QuestionAnswerer.from_pretrained(name)`."""

    __module__ = "wordsaw"  # what pickles name
    head = SpanEnds()

    def __init__(self, network: Network, tokenizer: Tokenizer, files: ModelFiles) -> None:
        super().__init__(network, tokenizer, files)
        self._pairs = self._framer(pair=True)
        if not self._pairs.start:
            raise ValueError(f"the tokenizer of {network.name} puts no [CLS] before a question")

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, question: str, context: str, *, top_k: None = None, **options: Unpack[AnswerOptions]
    ) -> Answer: ...
    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, question: str, context: str, *, top_k: int, **options: Unpack[AnswerOptions]
    ) -> list[Answer]: ...
    @overload
    def __call__(
        self, question: TextsLike, context: TextsLike, *, top_k: None = None, **options: Unpack[AnswerOptions]
    ) -> list[Answer]: ...
    @overload
    def __call__(
        self, question: TextsLike, context: TextsLike, *, top_k: int, **options: Unpack[AnswerOptions]
    ) -> list[list[Answer]]: ...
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
    ) -> object:
        """The best `Answer`, or with `top_k` a list of the best. For lists of inputs, a list of those.

        One question can go with several contexts, and one context with several questions. With
        `handle_impossible_answer`, an answer with no text competes with the others. An answer has up to
        `max_answer_len` tokens before it is widened to whole words. A long context is read in windows of
        `max_seq_len` tokens that share `doc_stride`; `progress(done, total)` is called after each.
        """
        self._network.check_open()
        count = 1 if top_k is None else at_least(1, "top_k", top_k)
        longest = at_least(1, "max_answer_len", max_answer_len)
        size, overlap = self._window_sizes(max_seq_len, doc_stride)
        questions, contexts = paired(question, context, ("questions", "contexts"))
        asked = [tokens.ids for tokens in self._aligned("question", questions)]
        read = self._aligned("context", contexts)
        distinct = dict(zip(contexts, read, strict=True))
        words = {text: find_words(self._engine, text, tokens) for text, tokens in distinct.items()}
        searches = [Search(text, distinct[text], words[text], count, longest) for text in contexts]
        plans = [
            self._windows(row, text, len(asked[row]), len(read[row].ids), size, overlap)
            for row, text in enumerate(questions)
        ]

        total = sum(map(len, plans))
        jobs = zip(asked, searches, plans, strict=True)
        requests = (request for job in jobs for request in self._requests(*job))
        for done, (request, logits) in enumerate(self._network.run(requests), 1):
            search, start = request.tag
            search.add_window(start, logits)
            if progress:
                progress(done, total)

        found = [search.answers(handle_impossible_answer) for search in searches]
        results = [answers[0] if top_k is None else answers for answers in found]
        return results[0] if isinstance(question, str) and isinstance(context, str) else results

    def _window_sizes(self, size: int | None, overlap: int | None) -> tuple[int, int]:
        positions = self._network.positions
        size = min(USUAL_WINDOW, positions) if size is None else size
        size = within(self._pairs.size + 2, positions, "max_seq_len", size)
        overlap = min(USUAL_OVERLAP, size // 2) if overlap is None else overlap
        return size, within(0, size - 1, "doc_stride", overlap)

    def _aligned(self, kind: str, texts: Sequence[str]) -> list[Aligned]:
        encoded = aligned(self._engine, texts)
        for row, tokens in enumerate(encoded):
            if not len(tokens.ids) or texts[row].isspace():
                raise TextError(kind, row, texts[row], "is empty. It needs at least one word.")
        return encoded

    def _windows(
        self, row: int, question: str, asked: int, read: int, size: int, overlap: int
    ) -> list[Window]:
        """For a question of `asked` tokens and a context of `read`."""
        room = size - self._pairs.size - asked
        if read > room and room <= overlap:
            problem = (
                f"is too long: its {asked} tokens leave {max(room, 0)} of a window of {size} "
                f"for the context, and windows overlap by {overlap}. "
                "Shorten it, raise max_seq_len or lower doc_stride."
            )
            raise TextError("question", row, question, problem)
        return self._pairs.windows(asked, read, size=size, overlap=overlap, cut="only_second")

    def _requests(self, question: Integers, search: Search, windows: list[Window]) -> Iterator[Request]:
        front = self._pairs.start + len(question) + len(self._pairs.template.between)
        for window in windows:
            part = search.tokens.ids[window.second]
            wanted = np.arange(front - 1, front + len(part))
            wanted[0] = 0  # [CLS], which stands for "no answer"
            yield self._pairs.request(wanted, (search, window.second.start), question, part)
