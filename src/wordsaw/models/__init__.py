"""Runs encoders in ONNX Runtime: a task asks a network, which is an encoder with a head, or an export."""

import sys
from importlib import import_module
from types import ModuleType

#: What the pickles of wordsaw 0.1.0 name, and where that is now.
MOVED = {
    "model._load": "tasks.task.load_released",
    "fill_mask.FillMask": "tasks.fill_mask.task.FillMask",
    "masks.Prediction": "tasks.fill_mask.masks.Prediction",
    "question_answering.QuestionAnswerer": "tasks.answers.QuestionAnswerer",
    "spans.Answer": "tasks.answer_spans.Answer",
}


class _Moved(ModuleType):
    def __getattr__(self, name: str) -> object:
        home, _, found = MOVED.get(f"{self.__name__.rpartition('.')[2]}.{name}", "").rpartition(".")
        if not home:
            raise AttributeError(name)
        return getattr(import_module(f"{__name__}.{home}"), found)


sys.modules.update({name: _Moved(name) for name in (f"{__name__}.{old.split('.')[0]}" for old in MOVED)})
