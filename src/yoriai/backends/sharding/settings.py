"""The TOML file that lists a sharded storage's stores."""

import tomllib
from pathlib import Path
from typing import Any

from yoriai.backends.sharding.storage import ShardedStorage
from yoriai.model import checks
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.providers.embedders import EmbedderLike

_PATHS = ("where", "ledger", "persist_directory")


def storage_from_file(path: Path, embedder: EmbedderLike) -> ShardedStorage:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise NotFound(f"Cannot read the list of stores {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None
    checks.known_keys(settings, ("stores", "tenants", "new_tenants", "cache_mb"), f"setting in {path.name}:")
    stores = settings.pop("stores", None)
    if not isinstance(stores, dict):
        raise InvalidInput(f'{path} needs a [stores] table, with lines such as main = "team.db".')
    folder = path.absolute().parent
    return ShardedStorage(
        {name: _anchored(spec, folder) for name, spec in stores.items()}, **settings, embedder=embedder
    )


def _anchored(spec: Any, folder: Path) -> Any:
    """A relative path starts from the file's folder, so that every process finds the same stores."""
    if isinstance(spec, dict):
        return {key: _anchored(value, folder) if key in _PATHS else value for key, value in spec.items()}
    is_path = isinstance(spec, str) and spec.strip() not in ("", ":memory:") and "://" not in spec
    return str(folder / Path(spec).expanduser()) if is_path else spec
