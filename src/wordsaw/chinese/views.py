"""A segmenter's frequencies and tags as the mappings that jieba has."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping

from wordsaw.chinese._segmenter import Dictionary, find_entry, list_entries


class Frequencies(Mapping[str, int]):
    """jieba's `FREQ`."""

    def __init__(self, dictionary: Callable[[], Dictionary]) -> None:
        self._dictionary = dictionary

    def __getitem__(self, word: str) -> int:
        entry = find_entry(self._dictionary(), word)
        if entry is None:
            raise KeyError(word)
        return entry[0]

    def __iter__(self) -> Iterator[str]:
        return (word for word, *_ in list_entries(self._dictionary(), False))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class WordTags(MutableMapping[str, str]):
    """The tag of each word that has one, or only the tags that the user gave."""

    def __init__(
        self, dictionary: Callable[[], Dictionary], set_tag: Callable[[str, str], None], users_only: bool
    ) -> None:
        self._dictionary, self._set_tag, self._users_only = dictionary, set_tag, users_only

    def __getitem__(self, word: str) -> str:
        _, tag, by_user = find_entry(self._dictionary(), word) or (0, "", False)
        if not tag or by_user < self._users_only:
            raise KeyError(word)
        return tag

    def __setitem__(self, word: str, tag: str) -> None:
        self._set_tag(word, tag)

    def __delitem__(self, word: str) -> None:
        if word not in self:
            raise KeyError(word)
        self._set_tag(word, "")

    def __iter__(self) -> Iterator[str]:
        entries = list_entries(self._dictionary(), self._users_only)
        return (word for word, _, tag, by_user in entries if tag and by_user >= self._users_only)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))

    def clear(self) -> None:
        for word in self:  # the inherited method would list all words once for each
            self._set_tag(word, "")
