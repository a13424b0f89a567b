"""Makes a command's flags from the options that `explore` declares."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from .._explore.options import Option

Command = Callable[..., None]


def with_flags(options: Mapping[str, Option]) -> Callable[[Command], Command]:
    """Give a command a flag for each option. Its `**options` has None for those not passed."""

    def add(command: Any) -> Any:
        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *(_parameter(*each) for each in options.items())]
        command.__signature__ = inspect.Signature(parameters)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return add


def _parameter(name: str, option: Option) -> inspect.Parameter:
    flag, typed = name.replace("_", "-"), option.value.typed
    parser = typed if inspect.isfunction(typed) else None
    default = (
        "" if option.default in (None, []) or typed is bool else f" Default: {option.default}."
    )
    described = typer.Option(
        f"--{flag}/--no-{flag}" if typed is bool else f"--{flag}",
        *option.aliases,
        help=option.help + default,
        metavar=option.value.metavar,
        parser=parser,
        show_default=False,
        rich_help_panel=option.section.value.capitalize(),
    )
    annotation = Annotated[(str if parser else typed) | None, described]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
