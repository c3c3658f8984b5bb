"""The user-facing API is exported, listed in the reference, and visible to static analysis."""

import ast
import inspect
import re
from pathlib import Path
from typing import Unpack, get_origin

import jedi
import pytest

import hypertraj as ht
import reference
from public import collect_public_names, get_public_methods, get_public_properties

NAMES = collect_public_names()
CLASSES = {name: value for name, value in NAMES.items() if inspect.isclass(value)}
PUBLIC_CLASSES = {cls.__name__ for cls in CLASSES.values()}
LIBRARY_DIRECTORY = Path(ht.__file__).parent


@pytest.fixture(scope="module")
def class_definitions():
    """The AST node of every top-level class in the library's source, imported or not."""
    trees = [
        ast.parse(path.read_text(encoding="utf-8")) for path in LIBRARY_DIRECTORY.rglob("*.py")
    ]
    return [node for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]


def iter_public_functions():
    for name, value in NAMES.items():
        if name in CLASSES:
            for method, function in get_public_methods(value).items():
                yield f"{name}.{method}", function
            for attribute, member in get_public_properties(value).items():
                yield f"{name}.{attribute}", getattr(member, "fget", None) or member.func
        elif callable(value):
            yield name, value


def test_every_warning_is_public(class_definitions):
    warning_names = {node.name for node in class_definitions if node.name.endswith("Warning")}
    assert warning_names and warning_names <= PUBLIC_CLASSES


def test_every_class_that_a_public_function_returns_is_public(class_definitions):
    private_classes = {node.name for node in class_definitions} - PUBLIC_CLASSES
    leaks_by_function = {}
    for name, function in iter_public_functions():
        annotation = inspect.formatannotation(inspect.signature(function).return_annotation)
        annotation_names = re.findall(r"(?<![\w.])(?:hypertraj[\w.]*\.)?(\w+)", annotation)
        if leaked_classes := private_classes.intersection(annotation_names):
            leaks_by_function[name] = leaked_classes
    assert leaks_by_function == {}


def is_unpacked(annotation):
    if isinstance(annotation, str):
        return annotation.startswith("Unpack[")
    return get_origin(annotation) is Unpack


def test_public_var_keyword_parameters_are_typed_with_unpack():
    untyped = [
        name
        for name, function in iter_public_functions()
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind is parameter.VAR_KEYWORD and not is_unpacked(parameter.annotation)
        if parameter.name != "attrs"  # free-form network metadata, so every keyword is valid
    ]
    assert untyped == []


def test_every_public_name_is_on_one_page_of_the_reference():
    listed = [
        name for subject in reference.SUBJECTS for name in reference.collect_page_names(subject)
    ]
    assert sorted(listed) == sorted(NAMES)


def test_render_index_rejects_a_name_from_an_unlisted_package(monkeypatch):
    monkeypatch.setattr(ht.track, "__module__", "hypertraj.elsewhere.run")
    with pytest.raises(LookupError, match="ht.track is on no page"):
        reference.render_index()


@pytest.mark.parametrize("package", sorted({name.rpartition(".")[0] for name in NAMES}))
def test_jedi_completes_every_public_name(package):
    script = jedi.Script(
        f"import hypertraj as ht\n{package}.", environment=jedi.InterpreterEnvironment()
    )
    completions = {f"{package}.{completion.name}" for completion in script.complete()}
    assert {name for name in NAMES if name.rpartition(".")[0] == package} <= completions
