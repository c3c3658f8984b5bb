"""Every public function, class and method is documented in full."""

import dataclasses
import doctest
import inspect
import re

import pytest
from numpydoc.docscrape import NumpyDocString

import hypertraj as ht
from public import collect_public_names, get_public_methods, get_public_properties

NAMES = collect_public_names()
CLASSES = {name: value for name, value in NAMES.items() if inspect.isclass(value)}
FUNCTIONS = {
    name: value for name, value in NAMES.items() if callable(value) and name not in CLASSES
}
METHODS = {
    f"{name}.{method}": value
    for name, cls in CLASSES.items()
    for method, value in get_public_methods(cls).items()
}


def make_test_params(values):
    """Put the module in each test ID, so that ``-k hypertraj.series`` selects a package."""
    return [pytest.param(value, id=f"{name}-{value.__module__}") for name, value in values.items()]


def list_documented_names(doc, *sections):
    entries = [entry for section in sections for entry in doc[section]]
    return [name.strip().lstrip("\\*") for entry in entries for name in entry.name.split(",")]


def list_parameter_names(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def iter_description_errors(doc):
    if not "".join(doc["Summary"]):
        yield "no summary"
    for section in ("Parameters", "Other Parameters", "Attributes", "Returns", "Yields"):
        for entry in doc[section]:
            if not entry.desc:
                yield f"{section}: {entry.name or entry.type} has no description"
            if not entry.type and not entry.name.startswith(("*", "\\*")):
                yield f"{section}: {entry.name} has no type"


def iter_example_errors(doc):
    examples = doctest.DocTestParser().get_examples("\n".join(doc["Examples"]))
    if not examples:
        yield "no example"
    # A private subpackage is an attribute of ht here only because another test has imported it.
    for name in re.findall(r"\bht\.(\w+)", "".join(example.source for example in examples)):
        if name not in ht.__all__:
            yield f"the example uses ht.{name}, which is not public"


def iter_function_doc_errors(function):
    doc = NumpyDocString(inspect.getdoc(function) or "")
    yield from iter_description_errors(doc)
    yield from iter_example_errors(doc)
    documented = list_documented_names(doc, "Parameters", "Other Parameters")
    if sorted(documented) != sorted(list_parameter_names(function)):
        yield f"Parameters lists {documented}, but the signature has {list_parameter_names(function)}"
    returns_nothing = inspect.signature(function).return_annotation in (None, "None")
    if not (returns_nothing or doc["Returns"] or doc["Yields"]):
        yield "no Returns or Yields"


def iter_class_doc_errors(cls):
    doc = NumpyDocString(inspect.cleandoc(cls.__doc__ or ""))
    yield from iter_description_errors(doc)
    yield from iter_example_errors(doc)
    if issubclass(cls, Exception):
        return
    documented = list_documented_names(doc, "Parameters", "Attributes")
    fields = (
        [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    )
    for name in dict.fromkeys([*list_parameter_names(cls), *fields]):
        if name not in documented and not name.startswith("_"):
            yield f"{name} is in neither Parameters nor Attributes"
    for name in list_documented_names(doc, "Parameters"):
        if name not in list_parameter_names(cls):
            yield f"Parameters lists {name}, which the class does not take"
    for name, member in get_public_properties(cls).items():
        if name not in documented and not member.__doc__:
            yield f"the property {name} has no docstring"


@pytest.mark.parametrize("function", make_test_params(FUNCTIONS | METHODS))
def test_function_documents_parameters_return_value_and_example(function):
    assert list(iter_function_doc_errors(function)) == []


@pytest.mark.parametrize("cls", make_test_params(CLASSES))
def test_class_documents_attributes_and_example(cls):
    assert list(iter_class_doc_errors(cls)) == []


def test_docstring_check_reports_each_error():
    def misdocumented_function(size: int) -> int:
        """Do something.

        Parameters
        ----------
        length : int
        """

    assert list(iter_function_doc_errors(misdocumented_function)) == [
        "Parameters: length has no description",
        "no example",
        "Parameters lists ['length'], but the signature has ['size']",
        "no Returns or Yields",
    ]
