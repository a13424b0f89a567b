"""Boil four correlated measurements of penguins down to one index of size, and rank the birds.

Run it with `python examples/size_index.py`. It needs polars, which the "cli" extra installs.
"""

from pathlib import Path

import numpy as np
import polars as pl

from nube import PCA
from nube.metrics import bartlett_sphericity, kmo

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]

penguins = pl.read_csv(Path(__file__).with_name("penguins.csv"), null_values="NA")
# Within one species the measurements rise together. Across species, they mostly tell them apart.
gentoos = penguins.filter(species="Gentoo").drop_nulls(MEASUREMENTS)
table = gentoos.select(MEASUREMENTS)

print(f"Do the columns of these {len(table)} birds have enough in common?")
print(f"KMO {kmo(table).overall:.2f}, Bartlett's p {bartlett_sphericity(table).pvalue:.1g}\n")

# Grams and millimetres cannot be added up until they are scaled.
pca = PCA("parallel", scale=True).fit(table)
print(f"Components that beat chance: {pca.n_components_}\n")
print(pca.summary(), end="\n\n")
print(pca.formula(0), end="\n\n")

ranked = (
    gentoos.select("sex", *MEASUREMENTS)
    .with_columns(
        size=np.round(pca.transform(table)[:, 0], 2),
        # One number says little about a bird whose proportions are unusual.
        unusual=pca.spe(table) > pca.spe_limit(0.99),
    )
    .sort("size", descending=True)
)
print(ranked)
