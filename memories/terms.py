"""The words by which keyword search knows a text."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: word boundaries are not marked, so pairs of letters serve.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_INDIC}])+(?:\+\+|#)?)")
_ACCENTS = re.compile("[\u0300-\u036f]")
MAX_TERM_CHARS = 60
MAX_QUERY_TERMS = 48

_FILLERS = frozenset(
    """a about an and any are as at be been by can could did do does for from had has have how i if in into is
    it its me my of on or our s should so t that the their them there they this to us was we were what when
    where which who whom whose why will with would you your""".split()  # noqa: SIM905
)
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    with _stemmer_lock:
        return _stemmer.stemWord(word[:MAX_TERM_CHARS])


def _tokens(text: str) -> list[tuple[str, str]]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _TOKEN.findall(text.casefold())


def _pairs(run: str) -> list[str]:
    return [run[n : n + 2] for n in range(len(run) - 1)]


def text_terms(text: str) -> set[str]:
    terms: set[str] = set()
    for run, word in _tokens(text):
        if word:
            terms.add(_stem(word))
        else:
            terms.update(run, _pairs(run))
    return terms


def query_terms(query: str) -> list[str]:
    """The terms to look for, in order. Filler words count only when there is nothing else."""
    tokens = _tokens(query)
    telling = [token for token in tokens if token[1] not in _FILLERS] or tokens
    terms = [term for run, word in telling for term in ([_stem(word)] if word else _pairs(run) or [run])]
    return list(dict.fromkeys(terms))[:MAX_QUERY_TERMS]
