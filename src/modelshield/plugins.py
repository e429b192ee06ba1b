"""Finding a scheme or an attack by the name that a config gives it."""

import importlib
import pkgutil
import sys
from typing import Any, Self

from pydantic import ValidatorFunctionWrapHandler, model_validator

from modelshield.settings import Name, Settings


class Plugin(Settings):
    """Settings and behaviour in one class. A built-in one has its name as the default `name`."""

    name: str
    # Tells apart two entries of one name, in paths and in the report.
    label: Name | None = None

    @property
    def title(self) -> str:
        return self.label or self.name.rpartition(":")[2]

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        # The property would win, and the plug-in would run with a setting that nobody gave.
        for name in cls.model_fields:
            if isinstance(getattr(cls, name, None), property):
                raise ValueError(f"{cls.__name__} cannot have a setting named {name!r}; rename it")

    @classmethod
    def built_in(cls) -> dict[str, type[Self]]:
        package = importlib.import_module(cls.__module__)
        modules = [
            importlib.import_module(f"{package.__name__}.{found.name}")
            for found in pkgutil.iter_modules(package.__path__)
        ]
        return {
            member.model_fields["name"].default: member
            for module in modules
            for member in vars(module).values()
            if isinstance(member, type)
            and issubclass(member, cls)
            and not member.model_fields["name"].is_required()
        }

    @classmethod
    def find(cls, name: str) -> type[Self]:
        if ":" not in name:
            known = cls.built_in()
            if name not in known:
                raise ValueError(
                    f"there is no {cls.__name__.lower()} named {name!r}; choose from "
                    f"{', '.join(sorted(known))}, or name your own as my_module:MyClass"
                )
            return known[name]
        module, _, attribute = name.partition(":")
        if "" not in sys.path:
            sys.path.append("")  # users keep their modules in the folder that they work in
        try:
            found = getattr(importlib.import_module(module), attribute)
        except (ImportError, AttributeError) as error:
            raise ValueError(f"cannot load {name}: {error}") from None
        if not (isinstance(found, type) and issubclass(found, cls)):
            raise ValueError(f"{name} is not a subclass of {cls.__module__}.{cls.__name__}")
        return found

    @model_validator(mode="wrap")
    @classmethod
    def _become_the_named_class(cls, entry: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        is_family = Plugin in cls.__bases__
        if is_family and isinstance(entry, dict) and isinstance(entry.get("name"), str):
            return cls.find(entry["name"]).model_validate(entry)
        return handler(entry)
