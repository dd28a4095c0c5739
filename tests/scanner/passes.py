"""The scanner's passes in plain Python, under the kernel's names. Read this before the kernel.

It leaves out what only serves speed (bytes, vectors, chunks) and the added tokens. A piece is `(id, end)`.
"""

from itertools import pairwise
from math import inf


def fill(text, normalize):
    """Each character's codes, and for each code the index of the character that it comes from."""
    staged = [(code, origin) for origin, character in enumerate(text) for code in normalize(character)]
    return "".join(code for code, _ in staged), [origin for _, origin in staged]


def cut_runs(codes, joins):
    """Where each run starts and the last ends. White space is the gap after a run."""
    starts = [at for at, code in enumerate(codes) if code != " " and not (at and joins(codes[at - 1], code))]
    return [*starts, len(codes)]


def spell_runs(codes, starts, cache, match):
    """Each run's pieces. Only a word that the cache lacks goes to the matcher."""
    words = [codes[start:end].rstrip(" ") for start, end in pairwise(starts)]
    for word in words:
        if word not in cache:
            cache[word] = match(word)
    return [cache[word] for word in words]


def emit_aligned(origins, starts, spellings):
    """Each token's id, span and word."""
    tokens = []
    for word, (start, spelling) in enumerate(zip(starts, spellings, strict=False)):
        first = start
        for token, end in spelling:
            tokens.append((token, (origins[first], origins[start + end - 1] + 1), word))
            first = start + end
    return tokens


def scan(text, normalize, joins, match):
    codes, origins = fill(text, normalize)
    starts = cut_runs(codes, joins)
    return emit_aligned(origins, starts, spell_runs(codes, starts, {}, match))


def match_longest(word, vocab, unknown):
    """WordPiece: the longest piece each time, or one unknown token for the whole word."""
    pieces, start = [], 0
    while start < len(word):
        known = [
            end for end in range(start + 1, len(word) + 1) if "##"[: 2 * start] + word[start:end] in vocab
        ]
        if not known:
            return [(unknown, len(word))]
        pieces.append((vocab["##"[: 2 * start] + word[start : known[-1]]], known[-1]))
        start = known[-1]
    return pieces


def match_by_merges(word, byte_ids, merges):
    """BPE: join the pair of lowest rank, leftmost first. `merges` gives two ids their rank and result."""
    pieces = [(byte_ids[byte], end) for end, character in enumerate(word, 1) for byte in character.encode()]
    while ranked := [
        (*merges[a, b], at) for at, ((a, _), (b, _)) in enumerate(pairwise(pieces)) if (a, b) in merges
    ]:
        _, result, at = min(ranked)
        pieces[at : at + 2] = [(result, pieces[at + 1][1])]
    return pieces


def match_by_scores(word, vocab, scores, unknown):
    """Unigram: each place keeps the best path that ends there. Unknown neighbours fuse."""
    best = [(0.0, [])]
    for end in range(1, len(word) + 1):
        best.append((-inf, []))
        for start in range(end):
            token = vocab.get(word[start:end])
            score = scores[token] if token is not None else min(scores) - 10 if end - start == 1 else -inf
            if best[start][0] + score > best[end][0]:
                best[end] = (
                    best[start][0] + score,
                    [*best[start][1], (unknown if token is None else token, end)],
                )
    path = best[-1][1]
    return [piece for piece, after in pairwise([*path, (None, 0)]) if not piece[0] == after[0] == unknown]
