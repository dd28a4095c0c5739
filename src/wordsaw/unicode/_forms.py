from wordsaw.unicode.forms import FormNormalizer


class Normalizer(FormNormalizer):
    def __init__(self, name: str, tables: object) -> None:
        super().__init__(name)
