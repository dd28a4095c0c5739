"""The base of the results that tasks give."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, dataclass_transform


@dataclass_transform(frozen_default=True)
class Record(dict[str, Any]):
    """A named tuple that `json.dumps`, pandas and Arrow write with its names.

    Only a dict gets that from them, so it is one. It still unpacks, indexes and compares as a tuple.
    """

    __slots__ = ()
    _fields: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        if own := tuple(cls.__annotations__):
            cls._fields = cls.__match_args__ = own  # type: ignore[attr-defined, misc]
            for name in own:
                setattr(cls, name, property(lambda self, name=name: dict.__getitem__(self, name)))  # type: ignore[misc]

    def __new__(cls, *values: Any, **named: Any) -> Self:
        values += tuple(named.pop(name) for name in cls._fields[len(values) :] if name in named)
        if named or len(values) != len(cls._fields):
            raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
        self = dict.__new__(cls)
        dict.update(self, zip(cls._fields, values, strict=True))
        return self

    if not TYPE_CHECKING:

        def __init__(self, *values, **named):
            """`__new__` has filled it, since that is all that a pickle of a named tuple calls."""

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values())

    def __getitem__(self, key: str | int | slice) -> Any:
        return dict.__getitem__(self, key) if isinstance(key, str) else tuple(self)[key]

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other if isinstance(other, tuple) else dict.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    def __lt__(self, other: Self) -> bool:
        return tuple(self) < tuple(other)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self)

    def _asdict(self) -> dict[str, Any]:
        return dict(self.items())

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self._asdict() | changes)

    def _unchangeable(self, *arguments: Any, **named: Any) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be changed. Change dict(result) instead.")

    if not TYPE_CHECKING:
        __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _unchangeable
