"""The library's public names, qualified as users write them."""

import inspect
from functools import cached_property
from types import ModuleType

import hypertraj as ht


def collect_public_names(module: ModuleType = ht, prefix: str = "ht") -> dict[str, object]:
    """Map names such as ``ht.series.unwrap`` to their values, through every public subpackage."""
    values_by_name: dict[str, object] = {}
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            values_by_name |= collect_public_names(value, f"{prefix}.{name}")
        else:
            values_by_name[f"{prefix}.{name}"] = value
    return values_by_name


def _get_public_members(cls: type) -> dict[str, object]:
    """Return the public members that ``cls`` defines or inherits from a class of this library."""
    library_bases = [
        base for base in reversed(cls.__mro__) if base.__module__.startswith("hypertraj")
    ]
    return {
        name: member
        for base in library_bases
        for name, member in vars(base).items()
        if not name.startswith("_")
    }


def get_public_methods(cls: type) -> dict[str, object]:
    return {
        name: getattr(cls, name)
        for name, member in _get_public_members(cls).items()
        if inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
    }


def get_public_properties(cls: type) -> dict[str, object]:
    return {
        name: member
        for name, member in _get_public_members(cls).items()
        if isinstance(member, property | cached_property)
    }
