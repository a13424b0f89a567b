"""Follows a tutorial as its reader would. `python docs/tutorials/run.py` redraws their pictures."""

import os
import re
import shlex
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib.pyplot as plt
import tomlkit

from nube._cli import main

HERE = Path(__file__).resolve().parent
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def follow(name: str) -> dict[str, Any]:
    """Run a tutorial's code, commands and edits of the plan here, and return its variables."""
    shutil.copytree(HERE.parents[1] / "examples", "examples", dirs_exist_ok=True)
    variables: dict[str, Any] = {}
    for language, block in BLOCK.findall((HERE / f"{name}.md").read_text("utf-8")):
        if language == "python":
            exec(compile(block, f"{name}.md", "exec"), variables)
        elif language == "toml":
            path = Path("results/plan.toml")
            plan = tomlkit.parse(path.read_text("utf-8"))
            for table, keys in tomlkit.parse(block).items():
                plan[table].update(keys)
            path.write_text(tomlkit.dumps(plan), "utf-8")
        elif main(shlex.split(block)[1:]):
            raise RuntimeError(f"this failed: {block}")
    return variables


if __name__ == "__main__":
    plt.switch_backend("agg")
    for page in sorted(HERE.glob("*.md")):
        with TemporaryDirectory() as folder:
            os.chdir(folder)
            follow(page.stem)
            for picture in Path().glob("*.png"):
                shutil.copy(picture, HERE.parent / "images")
            os.chdir(HERE)
