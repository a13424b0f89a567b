"""Reads and writes plan.toml."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from . import values as v
from .options import Section
from .plan import COLUMN_KEYS, SETTINGS, ColumnPlan, Kind, Plan, Role, Transform, Within, places

_MOST_BYTES = 50_000_000
_PREAMBLE = """\
# The plan of an exploration: what nube decided, and why. `nube explore FILE --plan plan.toml`
# repeats it, with any changes that you make here. A key that you delete is left to nube again.
#
# A column's role is one of these:
#   measure, ordered, category           It shapes the clusters.
#   vector, words                        It shapes them by cosine: an embedding, or free text.
#   describe, outcome, truth             It describes them, leads their cards, or scores them.
#   name                                 It names the rows.
#   text, ignore, exclude                It stays out of the report. "exclude" hides its name too.
# An ordered column needs its levels from low to high, as in levels = ["low", "middle", "high"].
"""
_TABLE = v.Value("a table", lambda given: isinstance(given, dict), dict)
_WITHIN = {"cluster": v.whole(1), "of": v.whole(2), "name": v.TEXT, "rows": v.whole(0)}


def read_plan(source: str) -> Plan:
    """Read a plan from a path, or from its own text."""
    path = None if "\n" in source else Path(source)
    if path and not path.is_file():
        raise FileNotFoundError(f"there is no plan {path}")
    try:
        if path and path.stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is over {_MOST_BYTES // 10**6} MB, the limit for a plan")
        return _plan(tomlkit.parse(path.read_text("utf-8-sig") if path else source).unwrap())
    except (ValueError, TOMLKitError) as error:
        raise ValueError(f"{path.name if path else 'the plan'}: {error}") from None


def _plan(document: dict[str, Any]) -> Plan:
    plan = Plan()
    sections = dict.fromkeys([*(each.value for each in Section), "log"], _TABLE)
    document = _checked(document, sections, "")
    for part, columns in (("columns", plan.columns), ("log", plan.log)):
        for name, keys in document.pop(part, {}).items():
            given = _checked(keys, COLUMN_KEYS, key_path(part, name))
            columns[name] = ColumnPlan(**given, given=set(given))
    for step in v.list_of(_TABLE).check("rows.within", document.get("rows", {}).pop("within", [])):
        given = _checked({"cluster": None, "of": None} | step, _WITHIN, "rows.within")
        plan.within.append(Within(**given))
    clusters = document.get("clusters", {})
    plan.names = _by_cluster(clusters.pop("names", {}), v.TEXT, "clusters.names")
    plan.centres = _by_cluster(
        clusters.pop("centres", {}), v.table_of(v.FINITE), "clusters.centres"
    )
    for section, keys in document.items():
        known = {key: each.value for key, each in SETTINGS.items() if each.section.value == section}
        plan.settings |= _checked(keys, known, section)
    plan.names = {number: name.strip() for number, name in plan.names.items() if name.strip()}
    return plan


def _checked(keys: Any, known: Mapping[str, v.Value], where: str) -> dict[str, Any]:
    prefix = f"{where}." if where else ""
    for key in _TABLE.check(where, keys).keys() - known.keys():
        if key in SETTINGS and not where.startswith(("columns", "log")):
            hint = f"It belongs under [{SETTINGS[key].section.value}]."
        elif close := difflib.get_close_matches(key, known, n=1):
            hint = f"Did you mean {close[0]}?"
        else:
            hint = f"The keys there are {', '.join(known)}."
        raise ValueError(f"{prefix}{key} is not a key of a plan. {hint}")
    return {key: known[key].check(prefix + key, value) for key, value in keys.items()}


def _by_cluster(keys: Any, value: v.Value, where: str) -> dict[int, Any]:
    for key in _TABLE.check(where, keys):
        if not re.fullmatch(r"[1-9][0-9]{0,8}", key):
            raise ValueError(f"{where}.{key} must be a cluster's number, as in {where}.1")
    return {int(key): value.check(f"{where}.{key}", given) for key, given in keys.items()}


def key_path(*keys: str) -> str:
    """Return keys as plan.toml spells them, such as columns."body mass".role."""
    return ".".join(tomlkit.key(key).as_string() for key in keys)


def decisions_text(plan: Plan) -> str:
    """Return all of plan.toml but its last section, which `clusters_text` writes for any k."""
    lines = [_PREAMBLE.rstrip()]
    for section in (Section.READING, Section.ROWS, Section.ANALYSIS, Section.SHARING):
        # An excluded column is not even named, so that the plan can travel with the report.
        lines += _section(section, plan, {"unlisted": "exclude"})
        if section is Section.ROWS and plan.within:
            steps = [step._asdict() for step in plan.within]
            lines += ["# The cluster that this plan looks inside.", _line("within", steps)]
    for part, columns in (("log", plan.log), ("columns", plan.columns)):
        vectors = (name for name, x in columns.items() if x.length and x.role is not Role.EXCLUDE)
        in_vectors = {place for name in vectors for place in places(name, columns[name].length)}
        for name, column in columns.items():
            if column.role is not Role.EXCLUDE or name in in_vectors:
                lines += ["", f"[{key_path(part, name)}]"]
                for key in _keys_of(column, is_log=part == "log"):
                    value = getattr(column, key)
                    value = [*map(_as_typed, value)] if key == "gaps" else value
                    lines.append(_line(key, value, column.reasons.get(key, "")))
    return "\n".join(lines) + "\n"


def clusters_text(plan: Plan, k: int, reason: str, centres: dict[int, dict[str, float]]) -> str:
    """Return the last section of plan.toml, up to the place for the names."""
    lines = _section(Section.CLUSTERS, plan, {"k": k}, {"k": reason})
    lines += ["", "# By these averages, a name finds its cluster again after any change."]
    lines += ["[clusters.centres]", *(_line(str(n), centre) for n, centre in centres.items())]
    lines += ["", "# Names that you give here reach the report, rows.csv, the model and `apply`."]
    return "\n".join([*lines, "[clusters.names]", ""])


def names_text(names: dict[int, str], chosen: Collection[int]) -> str:
    """nube's own names are only comments, since they must change when the clusters do."""
    return "".join(
        f"{'# ' * (number not in chosen)}{_line(str(number), name)}\n"
        for number, name in names.items()
    )


def _section(
    section: Section, plan: Plan, values: dict[str, Any], reasons: dict[str, str] | None = None
) -> list[str]:
    lines = ["", f"[{section.value}]"]
    for key, each in SETTINGS.items():
        if each.section is section:
            value = values.get(key, plan[key])
            reason = (plan.reasons | (reasons or {})).get(key, "")
            lines += [
                f"# {each.help}",
                f"# {key} =" if value is None else _line(key, value, reason),
            ]
    return lines


def _keys_of(column: ColumnPlan, is_log: bool) -> Iterator[str]:
    """Yield the keys that bear on a column. Those that a user is likely to set are always there."""
    yield "summaries" if is_log else "role"
    is_read = bool(column.summaries) if is_log else column.is_described
    if is_read:
        if is_log or not column.role.shapes or column.kind is Kind.TICKS:
            yield "kind"
        if column.kind is Kind.NUMBERS:
            yield from (key for key in ("decimal", "unit", "scale") if getattr(column, key))
        if column.kind in (Kind.RATINGS, Kind.TICKS):
            yield "levels"
        yield from (key for key in ("separator", "format") if getattr(column, key))
        yield "gaps"
        if column.blanks != ColumnPlan().blanks:
            yield "blanks"
    elif column.gives_words:
        yield from ["kind"] * (column.role is Role.DESCRIBE) + ["gaps"]
    if column.role.shapes and not is_log:
        if column.kind is Kind.NUMBERS and column.is_described:
            yield "transform"
        if column.transform is Transform.LOG:
            yield "shift"
        yield "weight"
    yield from (key for key in ("length", "names", "show") if getattr(column, key))


def _as_typed(code: str) -> str | int:
    return int(code) if re.fullmatch(r"-?[1-9][0-9]{0,14}|0", code) else code


def _line(key: str, value: Any, reason: str = "") -> str:
    comment = re.sub(r"[\x00-\x1f\x7f]", " ", f"  # {reason}") if reason else ""
    return f"{key_path(key)} = {_toml(value)}{comment}"


def _toml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(_line(*pair) for pair in value.items())} }}"
    return tomlkit.item(value.value if isinstance(value, Enum) else value).as_string()
