import pkgutil
from importlib import import_module
from types import ModuleType


def submodules(package: str) -> list[ModuleType]:
    """Import all of a package's modules, so that adding a file is all that it takes to add a subject."""
    found = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
    return [import_module(module.name) for module in found]
