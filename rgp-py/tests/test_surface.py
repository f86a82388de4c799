"""Everything public is promised for good, so any change to it must show in a committed file."""

import dataclasses
import inspect
import os

import rgpy


def signature(function):
    """Names, kinds and defaults. Annotations are left out, as their text differs between versions of Python."""
    found = inspect.signature(function)
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in found.parameters.values()]
    return str(found.replace(parameters=parameters, return_annotation=found.empty))


def describe(name, thing):
    if inspect.isfunction(thing):
        yield name + signature(thing)
    elif inspect.isclass(thing):
        yield f"class {name}({', '.join(base.__name__ for base in thing.__bases__ if base.__name__[0] != '_')})"
        members = {field.name: None for field in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else {}
        for owner in thing.__mro__:
            if owner.__module__.startswith("rgpy"):
                members = vars(owner) | members
        for member in sorted(member for member in members if member[0] != "_" or member == "__init__"):
            yield from describe(f"{name}.{member}", members[member])
    else:
        yield name


def test_the_python_interface_is_as_promised(root, demo):
    things = {name: getattr(rgpy, name) for name in rgpy.__all__} | {"Capture.plot": type(rgpy.open(demo).plot)}
    text = "".join(f"{line}\n" for name in sorted(things) for line in describe(name, things[name]))
    committed = root / "tests/surface/rgpy.txt"
    if "RGP_UPDATE" in os.environ:
        committed.write_text(text, encoding="utf-8")
    assert committed.read_text(encoding="utf-8") == text, "if the change is meant, run the tests with RGP_UPDATE=1"
