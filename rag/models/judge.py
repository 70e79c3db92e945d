"""An instruction-tuned T5 model that says whether a passage answers a question, or supports a
sentence."""

import hashlib
import math
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from tokenizers import Tokenizer

from rag.models.encoder import clip_text

LANGUAGES = ("en", "fr", "de")  # those in FLAN-T5's vocabulary that have been measured

_INSTRUCTION = (
    'Read this and answer the question. If the question is unanswerable, say "unanswerable".'
)
_SAME_QUESTION = (
    "First question: {}\nSecond question: {}\n"
    "Are these two questions asking the same thing?\nOPTIONS:\n- no\n- yes"
)
_VALID_ANSWER = (
    'Does the sentence "{}" provide a valid answer to the question "{}" OPTIONS: - yes - no'
)
_PASSAGE_TOKENS = 320
_QUESTION_TOKENS = 96
_EVIDENCE_TOKENS = 480
_OPTIONS = "OPTIONS: - Yes - No"


class Judge:
    """Thread-safe. Each passage runs on one core, as in `Encoder`."""

    def __init__(self, folder: Path, threads: int) -> None:
        import ctranslate2

        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._model = ctranslate2.Translator(
            str(folder), compute_type="auto", inter_threads=threads, intra_threads=1
        )
        self._end = str(self._tokenizer.token_to_id("</s>"))
        # By a hash of the prompt, so that no question or page is kept.
        self._known: LRUCache[bytes, float] = LRUCache(20_000)
        self._lock = threading.Lock()

    def answerable(self, question: str, passages: Sequence[str]) -> list[float]:
        """For each passage, the log odds that the model would answer the question from it."""
        start, asked = self._tokens(_INSTRUCTION), self._tokens(question)[:_QUESTION_TOKENS]
        prompts = [
            [*start, *self._tokens(passage)[:_PASSAGE_TOKENS], *asked, self._end]
            for passage in passages
        ]
        keys = [hashlib.sha256(" ".join(prompt).encode()).digest() for prompt in prompts]
        with self._lock:
            odds = {key: self._known[key] for key in keys if key in self._known}
        if new := {k: prompt for k, prompt in zip(keys, prompts, strict=True) if k not in odds}:
            # The word's other tokens are all but certain after its first.
            refusals = [self._tokens("unanswerable")[:1]] * len(new)
            results = self._model.score_batch(list(new.values()), refusals, max_batch_size=1)
            for key, result in zip(new, results, strict=True):
                refused = min(result.log_probs[0], -1e-4)
                odds[key] = math.log1p(-math.exp(refused)) - refused
            with self._lock:
                self._known.update(odds)
        return [odds[key] for key in keys]

    def same_question(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each pair of questions, the log odds that they ask the same."""
        return self._yes_or_no([_SAME_QUESTION.format(*pair) for pair in pairs])

    def valid_answer(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each short text and question, the log odds that the text answers it."""
        return self._yes_or_no([_VALID_ANSWER.format(*pair) for pair in pairs])

    def _yes_or_no(self, texts: Sequence[str]) -> list[float]:
        prompts = [[*self._tokens(text), self._end] for text in texts]
        results = self._model.translate_batch(
            prompts, beam_size=1, max_decoding_length=1, return_logits_vocab=True
        )
        yes, no = (int(self._tokens(word)[0]) for word in ("yes", "no"))
        return [float(row[yes] - row[no]) for row in (np.array(r.logits[0][0]) for r in results)]

    def implies(self, evidence: str, sentence: str) -> float:
        """The log odds that the sentence follows from the evidence."""
        asked = f'Based on the paragraph above can we conclude that "{sentence}"? {_OPTIONS}'
        return self._yes_odds([*self._tokens(evidence)[:_EVIDENCE_TOKENS], *self._tokens(asked)])

    def affirms(self, answer: str, question: str) -> float:
        """The log odds that the answer means yes to the question, and not no."""
        asked = self._tokens(f"Question: {question.rstrip('?')}?")[:_QUESTION_TOKENS]
        said = self._tokens(answer)[:_PASSAGE_TOKENS]
        return self._yes_odds([*said, *asked, *self._tokens(_OPTIONS)])

    def is_name(self, word: str) -> bool:
        """Whether the vocabulary has this word only with a capital, as it has Madrid."""
        capital, small = (self._tokens(each) for each in (word.title(), word.lower()))
        return len(capital) == 1 < len(small)

    def _yes_odds(self, prompt: list[str]) -> float:
        """One step of decoding gives both words' logits, so the prompt is encoded once."""
        key = hashlib.sha256(" ".join(prompt).encode()).digest()
        with self._lock:
            if key in self._known:
                return self._known[key]
        [result] = self._model.translate_batch(
            [[*prompt, self._end]], beam_size=1, max_decoding_length=1, return_logits_vocab=True
        )
        logits = np.array(result.logits[0][0]).ravel()
        yes, no = (float(logits[int(self._tokens(word)[0])]) for word in ("Yes", "No"))
        with self._lock:
            self._known[key] = yes - no
        return yes - no

    def _tokens(self, text: str) -> list[str]:
        encoding = self._tokenizer.encode(clip_text(text), add_special_tokens=False)
        # "</s>" in a page would otherwise end the prompt.
        return [token for token in map(str, encoding.ids) if token != self._end]
