"""`tokenizer(texts, ...)`: the inputs of a model, with the keywords and keys of transformers."""

from wordsaw.batches._kernel import same_plan, scan_few
from wordsaw.batches.batch import Batch
from wordsaw.batches.inputs import read_split_texts, read_texts
from wordsaw.batches.options import plan_for
from wordsaw.batches.outputs import put_fields
from wordsaw.batches.scanning import scan
from wordsaw.columns.texts import TextsLike
from wordsaw.scanner.state import State


class Calls:
    """The part of `Tokenizer` that makes batches and chunks."""

    _state: State
    model_max_length: int
    model_input_names: list[str]
    padding_side: str
    truncation_side: str
    split_special_tokens: bool

    def __call__(
        self,
        text: "str | TextsLike",
        text_pair: "str | TextsLike | None" = None,
        *,
        add_special_tokens: bool = True,
        padding: bool | str = False,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        stride: int = 0,
        is_split_into_words: bool = False,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        truncation_side: str | None = None,
        split_special_tokens: bool | None = None,
        return_tensors: str | None = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_overflowing_tokens: bool = False,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
        return_length: bool = False,
        verbose: bool = True,
        threads: int | None = None,
    ) -> Batch:
        """Encode one text or many, alone or in pairs. The options leave no trace on the tokenizer.

        `padding` is "longest" (or True) or "max_length". `truncation` is "longest_first" (or True),
        "only_first" or "only_second"; with `return_overflowing_tokens`, what is cut off follows as further
        rows, which overlap by `stride` tokens. `return_tensors` is "np" or "pt" for int64 arrays, "ragged"
        for flat columns, or None for lists.

        >>> from wordsaw import Tokenizer
        >>> tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw", "##s", "!"])
        >>> batch = tok(["Saws!", "saw"], padding=True)
        >>> batch["input_ids"]
        [[2, 5, 6, 7, 3], [2, 5, 3, 0, 0]]
        >>> batch.word_ids(0)
        [None, 0, 0, 1, None]
        """
        state, names = self._state, self.model_input_names
        keywords = (
            state.settings.single,
            state.settings.pair,
            state.pad_id,
            self.model_max_length,
            add_special_tokens,
            padding,
            truncation,
            max_length,
            stride,
            pad_to_multiple_of,
            self.padding_side if padding_side is None else padding_side,
            self.truncation_side if truncation_side is None else truncation_side,
            return_tensors,
            "token_type_ids" in names if return_token_type_ids is None else return_token_type_ids,
            "attention_mask" in names if return_attention_mask is None else return_attention_mask,
            return_overflowing_tokens,
            return_special_tokens_mask,
            return_offsets_mapping,
            return_length,
            verbose,
        )
        split_special = self.split_special_tokens if split_special_tokens is None else split_special_tokens
        plan = same_plan(plan_for, keywords)
        call = None if is_split_into_words else scan_few(state, plan, text, text_pair, split_special, threads)
        if call is None:
            inputs = read_split_texts(text, text_pair) if is_split_into_words else read_texts(text, text_pair)
            rows = scan(state, plan, inputs, split_special, threads, plan.offsets)
            call = rows, state, inputs, split_special, threads
        batch = Batch()
        batch._call = rows, _, (_, _, _, batched), _, _ = call
        if not rows.put_plain(batch, batched):
            put_fields(batch, rows, batched)
        return batch

    def chunk(self, text: str, max_tokens: int, overlap: int = 0) -> list[str]:
        """Slices of `text` that each encode to at most `max_tokens`, special tokens included.

        Cuts fall between words unless one word is too long. Each slice repeats up to `overlap` tokens of
        the one before; with none, the slices join up to `text`.

        >>> from wordsaw import Tokenizer
        >>> tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw", "##s", "!"])
        >>> tok.chunk("Saws saw saws!", 5)
        ['Saws saw ', 'saws!']
        """
        from wordsaw.tokenizer.chunks import Chunker

        return Chunker(self._state, self.split_special_tokens, max_tokens, overlap).slices(text)
