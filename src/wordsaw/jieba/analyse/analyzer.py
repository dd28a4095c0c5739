"""Where jieba has its analyzer for Whoosh."""


def __getattr__(name: str) -> object:
    if name == "ChineseAnalyzer":  # `from ... import` would drop the message of an AttributeError
        raise ImportError(
            "wordsaw does not include ChineseAnalyzer, jieba's analyzer for Whoosh. Use jieba's own."
        )
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
