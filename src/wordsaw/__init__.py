"""Raw text in any language to exactly what a BERT model expects."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    import wordsaw.chinese as chinese  # noqa: F401
    from wordsaw.advice import InputError as InputError
    from wordsaw.batches.batch import Batch as Batch
    from wordsaw.chinese.segmenter import Segmenter as Segmenter
    from wordsaw.columns.ragged import Ragged as Ragged
    from wordsaw.datasets.dataset import TextDataset as TextDataset
    from wordsaw.datasets.encoded_corpus import EncodedCorpus as EncodedCorpus
    from wordsaw.models.runtime.memory import memory_report as memory_report
    from wordsaw.models.tasks.answers import Answer as Answer
    from wordsaw.models.tasks.answers import QuestionAnswerer as QuestionAnswerer
    from wordsaw.models.tasks.classification import Classifier as Classifier
    from wordsaw.models.tasks.classification import Label as Label
    from wordsaw.models.tasks.embeddings import Embedder as Embedder
    from wordsaw.models.tasks.entities import Entity as Entity
    from wordsaw.models.tasks.entities import EntityRecognizer as EntityRecognizer
    from wordsaw.models.tasks.fill_mask.task import FillMask as FillMask
    from wordsaw.models.tasks.fill_mask.task import Prediction as Prediction
    from wordsaw.models.tasks.reranking import Ranked as Ranked
    from wordsaw.models.tasks.reranking import Reranker as Reranker
    from wordsaw.scanner.added_tokens import AddedToken as AddedToken
    from wordsaw.tokenizer.basic import BasicTokenizer as BasicTokenizer
    from wordsaw.tokenizer.tokenizer import Tokenizer as Tokenizer
    from wordsaw.unicode.case import lower as lower
    from wordsaw.unicode.case import upper as upper

__version__ = "0.2.0"

# Each name is imported at its first use, so that a program pays only for the parts that it calls.
_HOMES = {
    "AddedToken": "scanner.added_tokens",
    "Answer": "models.tasks.answers",
    "BasicTokenizer": "tokenizer.basic",
    "Batch": "batches.batch",
    "Classifier": "models.tasks.classification",
    "Embedder": "models.tasks.embeddings",
    "EncodedCorpus": "datasets.encoded_corpus",
    "Entity": "models.tasks.entities",
    "EntityRecognizer": "models.tasks.entities",
    "FillMask": "models.tasks.fill_mask.task",
    "InputError": "advice",
    "Label": "models.tasks.classification",
    "Prediction": "models.tasks.fill_mask.task",
    "QuestionAnswerer": "models.tasks.answers",
    "Ragged": "columns.ragged",
    "Ranked": "models.tasks.reranking",
    "Reranker": "models.tasks.reranking",
    "Segmenter": "chinese.segmenter",
    "TextDataset": "datasets.dataset",
    "Tokenizer": "tokenizer.tokenizer",
    "chinese": "chinese",
    "lower": "unicode.case",
    "memory_report": "models.runtime.memory",
    "upper": "unicode.case",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:  # a type checker that saw it would accept any misspelled name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'wordsaw' has no attribute {name!r}")
        module = __import__(f"wordsaw.{_HOMES[name]}", fromlist=["__name__"])
        globals()[name] = found = module if name == _HOMES[name] else getattr(module, name)
        return found


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
