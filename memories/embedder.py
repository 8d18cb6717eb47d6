"""Turns texts into unit vectors with a local ONNX model."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings

from memories.errors import ModelUnavailable
from memories.model_files import LoadedOnce, cores, model_file, open_session, open_tokenizer, session_options

if TYPE_CHECKING:
    import numpy as np

GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MOST_TOKENS = 256
# More than MOST_TOKENS can span, so that a huge text is not tokenised only to be cut.
MOST_CHARACTERS = 16 * MOST_TOKENS
TEXTS_PER_JOB = 16
TOKENS_TO_KNOW_A_SCRIPT = 1000


def _script(letter: str) -> str:
    name = unicodedata.name(letter, "").partition(" ")[0]
    return "CJK" if name.startswith(("HIRAGANA", "KATAKANA")) else name


class Embedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._tokenizer = open_tokenizer(name, MOST_TOKENS)
        self._session = open_session(model_file(name, GRAPHS), session_options())
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [made.name for made in self._session.get_outputs()]
        self._output = ["sentence_embedding"] if "sentence_embedding" in outputs else outputs[:1]
        self.dimensions = len(self._pooled("a"))

    def embed(self, texts: Sequence[str]) -> "np.ndarray":
        """A float32 row of length one for each text, the same whatever other texts come with it."""
        import numpy as np

        vectors = np.empty((len(texts), self.dimensions), np.float32)

        # One text a run: a quantised model scales by the whole batch, so batching would move vectors.
        def fill(start: int) -> None:
            for row in range(start, min(start + TEXTS_PER_JOB, len(texts))):
                vectors[row] = self._pooled(texts[row])

        try:
            if len(texts) <= TEXTS_PER_JOB:
                fill(0)
            else:
                with ThreadPoolExecutor(cores()) as pool:
                    list(pool.map(fill, range(0, len(texts), TEXTS_PER_JOB)))
        except Exception as error:  # onnxruntime raises bare Exception subclasses
            raise _embedders.unavailable(self.name, str(error)) from error
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    def can_read(self, text: str) -> bool:
        """Whether the model knows the script of most of `text`. If not, all such texts look alike to it."""
        if text.isascii():
            return True
        scripts = [_script(letter) for letter in text[:MOST_CHARACTERS] if letter.isalpha()]
        known = sum(
            script == "LATIN" or self._tokens_by_script[script] >= TOKENS_TO_KNOW_A_SCRIPT
            for script in scripts
        )
        return 2 * known > len(scripts)

    @cached_property
    def _tokens_by_script(self) -> Counter[str]:
        return Counter(_script(token[-1]) for token in self._tokenizer.get_vocab() if not token.isascii())

    def _pooled(self, text: str) -> "np.ndarray":
        import numpy as np

        ids = np.array([self._tokenizer.encode(text[:MOST_CHARACTERS]).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(self._output, {name: given[name] for name in self._inputs})[0][0]
        return states.sum(axis=0) if states.ndim == 2 else states


_embedders = LoadedOnce(Embedder, "embedding model", "MEMWEB_EMBED")


def load_embedder() -> Embedder:
    if not settings.MEMWEB_EMBED:
        raise ModelUnavailable("The embedding model is off (MEMWEB_EMBED=off).", ["Set MEMWEB_EMBED=on."])
    return _embedders.get(settings.MEMWEB_EMBED_MODEL)
