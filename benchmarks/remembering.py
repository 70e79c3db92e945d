"""The real models, with the slow ones' outputs kept on disk by model and exact input. A second
quality run or an ablation then takes seconds. Speed figures never use this."""

import hashlib
import pickle
import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rag.models.heads import Classifier, Reader, Span
from rag.models.judge import Judge
from rag.models.settings import ModelSettings
from rag.models.store import JUDGES, Models


class Outputs:
    def __init__(self, path: Path) -> None:
        self._store = sqlite3.connect(path, 60, isolation_level=None, check_same_thread=False)
        self._store.execute("PRAGMA synchronous=OFF")
        self._store.execute("CREATE TABLE IF NOT EXISTS output (key PRIMARY KEY, value)")
        self._lock = threading.Lock()

    def get(self, tag: object, inputs: Sequence[Any], run: Callable[[list[Any]], Any]) -> list[Any]:
        keys = [hashlib.md5(repr((tag, each)).encode()).digest() for each in inputs]
        with self._lock:
            missing = {k: each for k, each in zip(keys, inputs, strict=True) if not self._row(k)}
            values = run(list(missing.values())) if missing else []
            for key, value in zip(missing, values, strict=True):
                self._store.execute("REPLACE INTO output VALUES (?, ?)", (key, pickle.dumps(value)))
            return [pickle.loads(self._row(key)[0]) for key in keys]

    def _row(self, key: bytes) -> Any:
        return self._store.execute("SELECT value FROM output WHERE key = ?", (key,)).fetchone()


class RememberingClassifier(Classifier):
    def __init__(self, model: Classifier, name: str, outputs: Outputs) -> None:
        self._model, self._name, self._outputs = model, name, outputs
        self.labels = model.labels

    def logits(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        return np.array(self._outputs.get(self._name, pairs, self._model.logits))


class RememberingReader(Reader):
    def __init__(self, model: Reader, name: str, outputs: Outputs) -> None:
        self._model, self._name, self._outputs = model, name, outputs

    def is_name(self, word: str) -> bool:
        return self._model.is_name(word)

    def read(self, question: str, passages: Sequence[str]) -> list[list[Span]]:
        tag = (self._name, question)
        return self._outputs.get(tag, passages, lambda new: self._model.read(question, new))


class RememberingJudge(Judge):
    def __init__(self, model: Judge, name: str, outputs: Outputs) -> None:
        self._judge, self._name, self._outputs = model, name, outputs

    def answerable(self, question: str, passages: Sequence[str]) -> list[float]:
        tag = (self._name, question)
        return self._outputs.get(tag, passages, lambda new: self._judge.answerable(question, new))

    def same_question(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return self._outputs.get((self._name, "same question"), pairs, self._judge.same_question)

    def valid_answer(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return self._outputs.get((self._name, "valid answer"), pairs, self._judge.valid_answer)

    def _yes_odds(self, prompt: list[str]) -> float:
        [odds] = self._outputs.get(self._name, [prompt], lambda _: [self._judge._yes_odds(prompt)])
        return float(odds)

    def _tokens(self, text: str) -> list[str]:
        return self._judge._tokens(text)


class RememberingModels(Models):
    def __init__(self, work: Path, effort: str = "balanced") -> None:
        super().__init__(ModelSettings.model_validate({"effort": effort}))
        work.mkdir(parents=True, exist_ok=True)
        self._outputs = Outputs(work / "outputs.db")

    def classifier(self, name: str, *, wait: bool = True) -> Classifier:
        return RememberingClassifier(super().classifier(name, wait=wait), name, self._outputs)

    def reader(self, language: str) -> Reader | None:
        reader = super().reader(language)
        return reader and RememberingReader(reader, self.names(language)[2], self._outputs)

    def _judge(self, effort: str) -> tuple[str, Judge] | None:
        self.fetch_model(name := JUDGES[effort])
        found = super()._judge(effort)
        return found and (effort, RememberingJudge(found[1], name, self._outputs))
