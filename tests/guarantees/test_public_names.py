"""The names that programs rely on."""

import pkgutil

import yoriai
from yoriai.api.memory import operations
from yoriai.interfaces.cli import commands, glossary, overview


def test_the_package_exports_these_names():
    handles = {"open", "Memory", "MemoryManager"}
    values = {"Answer", "Change", "Context", "Entity", "Fact", "Found", "Hit", "MemoryEntry"}
    reports = {"ImportReport", "Receipt", "WriteReport"}
    mistakes = {"AccessDenied", "AmbiguousName", "BadRows", "BatchError", "Conflict", "InvalidInput", "NotFound"}
    failures = {"FormatError", "MissingExtra", "ModelError", "ModelMismatch", "StorageError", "Tampered", "WrongKey"}
    assert set(yoriai.__all__) == handles | values | reports | mistakes | failures | {"YoriaiError", "EmbeddingWarning"}
    assert all(issubclass(getattr(yoriai, name), yoriai.YoriaiError) for name in mistakes | failures)
    assert all(getattr(yoriai, name).__name__ == name for name in yoriai.__all__)


def test_the_help_lists_every_command_once():
    names = {*operations(), *(module.name for module in pkgutil.iter_modules(commands.__path__))}
    assert sorted(overview.NAMES) == sorted({name.partition(".")[0].rstrip("_").replace("_", "-") for name in names})
    assert overview.GROUPS.keys() == {name.partition(".")[0] for name in names if "." in name}


def test_option_help_names_real_parameters():
    real = {key for name, one in operations().items() for own in one.parameters for key in (own, f"{name} {own}")}
    assert glossary.MEANINGS.keys() <= real
