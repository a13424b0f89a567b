"""Scores `explore`'s defaults against FactoMineR's axes and k-means: `python -m benches.tables`.

It needs R with FactoMineR, mlbench and kernlab.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import nube

ROOT = Path(__file__).parents[1]
SEEDS = range(3)


def write_tables(folder: Path) -> None:
    for name in ("wine", "breast_cancer", "digits"):
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        frame.to_csv(folder / f"{name}.given", index=False)
    subprocess.run(["Rscript", "benches/tables.R", folder], cwd=ROOT, check=True)


def compare(path: Path) -> str:
    table, axes = pd.read_csv(path), pd.read_csv(path.with_suffix(".axes"))
    truth = table.pop("truth")
    k, numbers = truth.nunique(), table.select_dtypes("number").shape[1]
    fits = (KMeans(k, n_init=10, random_state=seed).fit_predict(axes) for seed in SEEDS)
    theirs = np.mean([adjusted_rand_score(truth, labels) for labels in fits])
    ours = nube.explore(path, truth="truth", k=k, tsne=False).scores["adjusted_rand"]
    return f"| {path.stem} | {numbers} | {table.shape[1] - numbers} | {theirs:.3f} | {ours:.3f} |"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tables(Path(folder))
        print("| Table | Numbers | Categories | FactoMineR | nube |\n|---|---|---|---|---|")
        for path in sorted(Path(folder).glob("*.csv"), key=lambda path: path.stem.lower()):
            print(compare(path), flush=True)


if __name__ == "__main__":
    main()
