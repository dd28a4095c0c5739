"""Puts a learnt vocabulary into a pipeline: in place of the old one, or beside it."""

import re
from collections.abc import Mapping
from itertools import chain, count
from typing import Any

from wordsaw.advice import OptionError
from wordsaw.checks import within
from wordsaw.columns.threads import thread_count
from wordsaw.scanner.added_tokens import AddedToken
from wordsaw.scanner.engine import Engine
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.subwords import WordPiece
from wordsaw.scanner.templates import Template
from wordsaw.scanner.vocabulary.mapping import ID_LIMIT, vocabulary_of
from wordsaw.training.corpus import ProgressCallback, TrainingProgress, TrainingTexts, columns_of
from wordsaw.training.word_counts import WordCounts, count_words
from wordsaw.training.wordpiece import Learner, alphabet

BERT_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
UNUSED = re.compile(r"\[unused\d+\]")
THREAD_CHARACTERS = 1 << 17  # taken from an iterable at a time, for each thread


def trained(
    like: Engine,
    texts: TrainingTexts,
    vocab_size: int,
    threads: int | None,
    progress: ProgressCallback | None,
    renamed: Mapping[str, str] = {},
) -> Pipeline:
    """The steps and special tokens of `like`, some `renamed`, round a vocabulary learnt from `texts`."""
    vocab_size, progress = within(1, ID_LIMIT, "vocab_size", vocab_size), progress or _no_progress
    bare = _bare(like, renamed)
    engine, model = like if bare == like.pipeline else Engine(bare), _wordpiece_of(bare)
    counts = _counted(engine, texts, threads, progress)
    entries = list(dict.fromkeys([*model.vocab, *alphabet(counts, model.prefix)]))
    if vocab_size < len(entries):
        raise OptionError(
            f"vocab_size is {vocab_size:,}, but the {len(model.vocab)} special tokens and the alphabet of "
            f"the corpus alone take {len(entries):,} entries. Raise it."
        )
    entries += Learner(counts, model, progress).pieces(vocab_size - len(entries))
    return bare._replace(model=model._replace(vocab=vocabulary_of(list(dict.fromkeys(entries)))))


def extended(
    engine: Engine,
    texts: TrainingTexts,
    new_tokens: int,
    threads: int | None,
    progress: ProgressCallback | None,
) -> Pipeline:
    """The pipeline of `engine` with up to `new_tokens` further entries, in its unused slots and after it."""
    model, progress = _wordpiece_of(engine.pipeline), progress or _no_progress
    new_tokens = within(1, ID_LIMIT - engine.next_id, "new_tokens", new_tokens)
    # Readers of tokenizer.json number an added token after the last entry, unless it is an entry itself.
    ids = model.vocab.to_dict() | engine.added_ids
    counts = _counted(engine, texts, threads, progress)
    entries = Learner(counts, model._replace(vocab=vocabulary_of(ids)), progress).pieces_and_letters(
        new_tokens
    )
    slots = _unused_slots(engine, ids)[: len(entries)]
    free_ids = chain([ids.pop(slot) for slot in slots], count(engine.next_id))
    ids.update(zip(entries, free_ids, strict=False))
    return engine.pipeline._replace(model=model._replace(vocab=vocabulary_of(ids)))


def _no_progress(progress: TrainingProgress) -> None:
    pass


def _wordpiece_of(pipeline: Pipeline) -> WordPiece:
    if not isinstance(pipeline.model, WordPiece):
        raise ValueError(
            f"this is a {type(pipeline.model).__name__} tokenizer, and wordsaw learns only WordPiece "
            "vocabularies. Train it with transformers or tokenizers, and load the result."
        )
    return pipeline.model


def _counted(
    engine: Engine, texts: TrainingTexts, threads: int | None, progress: ProgressCallback
) -> WordCounts:
    longest, threads = _wordpiece_of(engine.pipeline).max_word, thread_count(threads)
    counts = count_words(engine, columns_of(texts, threads * THREAD_CHARACTERS), longest, threads, progress)
    if not counts.records:
        raise ValueError(
            "the corpus has no words to learn from: it is empty, or holds only white space, special tokens "
            "and words that are too long."
        )
    return counts


def _unused_slots(engine: Engine, ids: Mapping[str, int]) -> list[str]:
    """The entries such as `[unused0]` that the tokenizer has found no use for, by id."""
    pipeline = engine.pipeline
    in_use = {
        *pipeline.added,
        *pipeline.templates.ids(),
        engine.unknown_id,
        *map(ids.get, pipeline.never_split),
    }
    return sorted(
        (slot for slot in filter(UNUSED.fullmatch, ids) if ids[slot] not in in_use), key=ids.__getitem__
    )


def _bare(engine: Engine, renamed: Mapping[str, str]) -> Pipeline:
    """The pipeline with only its special tokens, numbered from 0 in their old order."""
    old, model = engine.pipeline, _wordpiece_of(engine.pipeline)
    special = {number: token for number, token in old.added.items() if token.special}

    def name(token: str) -> str:
        return renamed.get(token, token)

    names = {
        n: name(engine.tokens[n] or "") for n in sorted({*special, *old.templates.ids(), model.unknown_id})
    }
    vocab = vocabulary_of(list(dict.fromkeys(names.values())))

    def renumbered(template: Template) -> Template:
        gaps = template.before, template.between, template.after
        before, between, after = (tuple(vocab[names[number]] for number in gap) for gap in gaps)
        return template._replace(before=before, between=between, after=after)

    single, pair = renumbered(old.templates.single), renumbered(old.templates.pair)
    return old._replace(
        model=model._replace(vocab=vocab, unknown=name(model.unknown)),
        templates=old.templates._replace(single=single, pair=pair),
        added={vocab[names[n]]: _respelled(token, names[n]) for n, token in special.items()},
        roles={role: name(token) for role, token in old.roles.items()},
        extra_special=tuple(map(name, old.extra_special)),
    )


def _respelled(token: AddedToken, content: str) -> AddedToken:
    fields: dict[str, Any] = token.fields() | {"content": content}
    return AddedToken(**fields)
