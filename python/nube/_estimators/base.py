"""What the estimators that take a matrix of numbers share."""

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from .._base.inherited import TypedEstimator
from .._base.runtime import Run
from .._base.types import Integer


class MatrixTransformer(TypedEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """A transformer of dense or sparse rows, which keeps float32 as float32."""

    n_jobs: Integer | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _run(self, verbose: int = 0) -> Run:
        """Return the kernels' settings, with the fitted column names for their errors."""
        return Run(self.n_jobs, verbose, vars(self).get("feature_names_in_"))
