"""The options that a class or a function takes."""

import inspect
from typing import Any


def defaults_of(thing: Any) -> dict[str, Any]:
    """Each option and its default, with those that a constructor's `**options` passes up."""
    functions = [thing]
    if isinstance(thing, type):
        functions = [vars(base)["__init__"] for base in thing.__mro__ if "__init__" in vars(base)]
    found: dict[str, Any] = {}
    for function in functions:
        parameters = inspect.signature(function).parameters.values()
        for parameter in parameters:
            if parameter.default is not parameter.empty:
                found.setdefault(parameter.name, parameter.default)
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters):
            break
    return found
