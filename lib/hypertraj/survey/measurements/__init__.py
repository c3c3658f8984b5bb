"""What is measured on each network. Every module here is one measurement, named by its file.

A module has ``measure(subject)``, which returns a table or a dict of tables that hold no links.
``make stored`` runs it on the book's five networks, or on those that its ``NETWORKS`` names.
"""

import pkgutil
from importlib import import_module
from types import ModuleType

from hypertraj.survey.published import FIVE


def list_measurement_keys() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def import_measurement(key: str) -> ModuleType:
    if key not in list_measurement_keys():
        raise ValueError(f"key must be one of {', '.join(list_measurement_keys())}, got {key!r}")
    return import_module(f"{__name__}.{key}")


def get_measured_networks(key: str) -> tuple[str, ...]:
    return getattr(import_measurement(key), "NETWORKS", FIVE)
