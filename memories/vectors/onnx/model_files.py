"""The files of a local model, by hub name or from a folder, and loading it once per process."""

import fcntl
import hashlib
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from memories.errors import ModelUnavailable

if TYPE_CHECKING:
    from onnxruntime import InferenceSession, SessionOptions
    from tokenizers import CompiledTokenizer

RETRY_AFTER_SECONDS = 300
UNUSED_GRAPHS_KEPT_SECONDS = 30 * 24 * 3600
# The commits of the default models, to which thresholds and stored vectors belong.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
}

# Both libraries read these when they are imported. Without them, they report usage to their makers.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Model = TypeVar("Model")


def model_file(model: str, choices: Sequence[str]) -> Path:
    """The first of `choices` that the model has. The network is used only if none is on disk."""
    folder = Path(model).expanduser()
    is_local = folder.is_dir()
    if not is_local and (folder.is_absolute() or model.startswith(".")):
        raise FileNotFoundError("there is no such folder")
    if source := folder if is_local else _cached_snapshot(model):
        for name in choices:
            if (source / name).is_file():
                return source / name
    if not is_local and (downloaded := _download(model, choices)):
        return downloaded
    raise FileNotFoundError(f"it has no {' or '.join(choices)}")


def is_on_disk(model: str) -> bool:
    return Path(model).expanduser().is_dir() or _cached_snapshot(model) is not None


def files_on_disk(model: str) -> list[Path]:
    """Those of a local folder, or of every downloaded revision."""
    folder = Path(model).expanduser()
    source = folder if folder.is_dir() else _hub_folder(model) / "snapshots"
    return sorted(path for path in source.rglob("*") if path.is_file())


def _hub_folder(model: str) -> Path:
    # The hub's documented cache layout, read directly: importing its client costs more than a search.
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE) / f"models--{model.replace('/', '--')}"


def _cached_snapshot(model: str) -> Path | None:
    repository = _hub_folder(model)
    main = repository / "refs" / "main"
    revision = REVISIONS.get(model) or (main.read_text().strip() if main.is_file() else "main")
    snapshot = repository / "snapshots" / revision
    return snapshot if snapshot.is_dir() else None


def _download(model: str, choices: Sequence[str], signed_in: bool = False) -> Path | None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError, RepositoryNotFoundError

    revision = REVISIONS.get(model)
    # None means the user's token, if they have one. False means no token.
    token = None if signed_in else False
    for name in choices:
        try:
            # Fails at once without a hub. The download would retry for 23 seconds, in every command.
            get_hf_file_metadata(hf_hub_url(model, name, revision=revision), token=token)
            return Path(hf_hub_download(model, name, revision=revision, token=token))
        except RemoteEntryNotFoundError:
            continue
        except Exception as error:  # The hub's client lets its HTTP library's errors through.
            # A model that the user named may be private or gated.
            if isinstance(error, RepositoryNotFoundError) and not revision and not signed_in:
                return _download(model, choices, signed_in=True)
            raise OSError(f"{name} cannot be downloaded ({_first_line(error.__cause__ or error)})") from error
    return None


def derived_graph(role: str, source: Path, recipe: Sequence[Path], make: Callable[[Path], None]) -> Path:
    """The graph that `make` writes, from the user's cache folder if source and recipe have not changed."""
    import platformdirs

    key = hashlib.sha256(f"{source.resolve()} {source.stat().st_size} {source.stat().st_mtime_ns}".encode())
    for ingredient in recipe:
        key.update(ingredient.read_bytes())
    cache = platformdirs.user_cache_path("memweb")
    graph = cache / f"{role}-{key.hexdigest()[:16]}" / f"{role}.onnx"
    if not graph.parent.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / f"{role}.lock").open("w") as lock, tempfile.TemporaryDirectory(dir=cache) as scratch:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not graph.parent.exists():
                _remove_unused_graphs(cache, role)
                draft = Path(scratch) / "draft"
                draft.mkdir()
                make(draft / graph.name)
                draft.rename(graph.parent)
    return graph


def _remove_unused_graphs(cache: Path, role: str) -> None:
    """Each upgrade would otherwise leave one behind. A recent one may serve another installation."""
    for graph in cache.glob(f"{role}-*/{role}.onnx"):
        if time.time() - graph.stat().st_atime > UNUSED_GRAPHS_KEPT_SECONDS:
            shutil.rmtree(graph.parent, ignore_errors=True)


def _first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:300]


def open_tokenizer(model: str, most_tokens: int) -> "CompiledTokenizer":
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(model_file(model, ["tokenizer.json"]))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(most_tokens)
    return tokenizer.compile()


def session_options() -> "SessionOptions":
    """Options for a session that runs on its caller's thread, so that no thread spins while idle."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return options


def open_session(graph: Path | bytes, options: "SessionOptions") -> "InferenceSession":
    import onnxruntime

    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def equal_length_jobs(lengths: Sequence[int], tokens_per_job: int) -> list[list[int]]:
    """Rows to run together, longest first. Those of a job have one length, so nothing is padded."""
    jobs: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if (
            jobs
            and lengths[jobs[-1][0]] == lengths[row]
            and (len(jobs[-1]) + 1) * lengths[row] <= tokens_per_job
        ):
            jobs[-1].append(row)
        else:
            jobs.append([row])
    return jobs


def cores() -> int:
    """How many threads a model may use."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(available or 1, 8)


class LoadedOnce(Generic[Model]):
    """Keeps a loaded model for the process, and a failure for long enough to spare a dead hub."""

    def __init__(self, load: Callable[[str], Model], role: str, setting: str) -> None:
        self._load, self._role, self._setting = load, role, setting
        self._lock = threading.Lock()
        self._loaded: dict[str, Model] = {}
        self._failed: dict[str, tuple[float, str]] = {}

    def get(self, name: str) -> Model:
        with self._lock:
            if name in self._loaded:
                return self._loaded[name]
            if name not in self._failed or time.monotonic() >= self._failed[name][0]:
                try:
                    self._loaded[name] = self._load(name)
                    return self._loaded[name]
                except Exception as error:  # onnxruntime and tokenizers raise bare Exception subclasses
                    self._failed[name] = (time.monotonic() + RETRY_AFTER_SECONDS, _first_line(error))
            raise self.unavailable(name, self._failed[name][1])

    def unavailable(self, name: str, cause: str) -> ModelUnavailable:
        # The remedy is part of the message, because most callers carry on and show only that, as a note.
        return ModelUnavailable(
            f"The {self._role} {name} cannot be used: {cause.rstrip('.')}. Check the connection to the model hub, "
            f"delete a damaged copy, name another in {self._setting}_MODEL, or set {self._setting}=off."
        )
