"""Fetches a model once and converts it. After that, loading it touches only the cache folder."""

import hashlib
import os
import platform
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import simsimd

from yoriai.model.errors import ModelError
from yoriai.model.forking import go_before_filelock

_REQUIRED = ("config.json", "tokenizer.json", "model.safetensors")
_OPTIONAL = ("sentence_bert_config.json", "config_sentence_transformers.json", "1_Pooling/config.json", "modules.json")
_LAYOUT = 2


def prepared(model: str, int8: bool = True) -> Path:
    """The cache folder for a hub name or a local folder, made now if need be."""
    local = _local_folder(model)
    largest_weight = _largest_safe_weight() if int8 else None
    identity = f"{local.resolve()}:{(local / 'model.safetensors').stat().st_mtime_ns}" if local else model
    digest = hashlib.sha256(f"{identity}:{largest_weight}:{_LAYOUT}".encode()).hexdigest()[:12]
    folder = _cache_root() / f"{Path(model).name}-{digest}"
    if folder.is_dir():
        return folder

    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    go_before_filelock()
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            source = local or _download(model)
            # Built aside and renamed. The name is fixed, so that the next run clears what a killed one left.
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            _convert(source, draft, largest_weight)
            for file in draft.iterdir():  # or a power cut could leave a model that is empty for good
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            draft.rename(folder)
    return folder


def _cache_root() -> Path:
    if chosen := os.environ.get("YORIAI_CACHE"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("yoriai")


def _local_folder(model: str) -> Path | None:
    candidates = [Path(model).expanduser()]
    if models := os.environ.get("YORIAI_MODELS"):
        candidates.append(Path(models, Path(model).name))
    return next((folder for folder in candidates if folder.is_dir()), None)


def _largest_safe_weight() -> int:
    """Without VNNI, x86 sums pairs of int8 products in 16 bits, so full-range weights saturate."""
    abilities = simsimd.get_capabilities()
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return 63 if is_x86 and not (abilities.get("ice") or abilities.get("sierra")) else 127


def _download(model: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(model, allow_patterns=[*_REQUIRED, *_OPTIONAL]))


def _read_json(path: Path) -> Any:
    return orjson.loads(path.read_bytes()) if path.exists() else {}


def _convert(source: Path, target: Path, largest_weight: int | None) -> None:
    from safetensors.numpy import load_file

    from yoriai.providers import bert_graph

    if missing := [name for name in _REQUIRED if not (source / name).exists()]:
        raise ModelError(f"it has no {' or '.join(missing)}")
    config = _read_json(source / "config.json")
    modules = {module["type"].rpartition(".")[2] for module in _read_json(source / "modules.json")}
    pooling = [key for key, on in _read_json(source / "1_Pooling/config.json").items() if on is True and "mode" in key]
    if (
        (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu")
        or modules - {"Transformer", "Pooling", "Normalize"}
        or pooling not in ([], ["pooling_mode_mean_tokens"], ["pooling_mode_cls_token"])
    ):
        raise ModelError("only BERT models with mean or CLS pooling run here; pass any other as a function")

    tensors = {
        name.removeprefix("bert."): tensor.astype(np.float32, copy=False)
        for name, tensor in load_file(source / "model.safetensors").items()
    }
    (target / "encoder.onnx").write_bytes(bert_graph.build(config, tensors, largest_weight))
    # The word table is most of a multilingual model. Mapped from disk, only the rows in use are read.
    np.save(target / "words.npy", tensors["embeddings.word_embeddings.weight"].astype(np.float16))
    small = ("embeddings.position_embeddings", "embeddings.token_type_embeddings", "pooler.", "classifier.")
    np.savez(target / "small.npz", **{name: tensor for name, tensor in tensors.items() if name.startswith(small)})  # type: ignore[arg-type]
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    settings = {
        "length": _read_json(source / "sentence_bert_config.json").get(
            "max_seq_length", config["max_position_embeddings"]
        ),
        "pool_first_token": pooling == ["pooling_mode_cls_token"],
        "prompts": _read_json(source / "config_sentence_transformers.json").get("prompts", {}),
    }
    (target / "settings.json").write_bytes(orjson.dumps(settings))
