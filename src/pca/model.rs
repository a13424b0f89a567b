//! What a solver finds, how accurate that is, and the model that is made from it.

use ndarray::Array2;

use super::options::Solver;
use super::standard::Standard;
use crate::data::{UsedColumns, widen_rows};
use crate::linalg::{Spectrum, orthonormalise};
use crate::runtime::{Random, buffer};
use crate::{Context, Real, Result};

/// Float32 products suffice if each component has at least this share of its columns' variance.
/// After an outlier, every later term of a block's sum can round the same way, by 3e-6 in all.
const SINGLE_RESOLUTION: f64 = 0.2;

/// A decomposition. It holds deviations, not variances, because those could overflow.
#[derive(Debug, Clone)]
pub struct Model {
    pub means: Vec<f64>,
    /// Each column's standard deviation, before any scaling.
    pub column_deviations: Vec<f64>,
    /// Unit vectors as rows, each with its largest entry positive.
    pub axes: Array2<f64>,
    /// After [`fit_compact`](super::fit_compact), the columns that `axes` holds, if not all. The
    /// axes are zero in the others.
    pub held_columns: Option<Vec<u32>>,
    /// The standard deviation along each axis; zero where it is within the rounding of its columns.
    pub deviations: Vec<f64>,
    /// The solver that gave the result.
    pub solver: Solver,
}

/// Leading eigenpairs of the scatter matrix of the standardised table.
pub struct Found {
    pub standard: Standard,
    pub spectrum: Spectrum,
    pub solver: Solver,
}

impl Found {
    /// The values that should be above zero, given the constant columns and the number of rows.
    pub fn expected(&self) -> &[f64] {
        &self.spectrum.values[..self.spectrum.values.len().min(self.standard.greatest_rank())]
    }

    /// How many of those are at least this share of the first.
    pub fn count_above(&self, share: f64) -> usize {
        let is_above = |&&value: &&f64| value >= share * self.spectrum.values[0];
        self.expected().iter().take_while(is_above).count()
    }

    /// Whether each component `v` has an eigenvalue above `share * Σ vⱼ² Sⱼⱼ`. The rounding of the
    /// scatter matrix's entry `Sᵢⱼ` is relative to its own two columns, so this bounds the error.
    pub fn stands_out(&self, share: f64) -> Result<bool> {
        let squares = self.standard.diagonal()?;
        Ok(self.expected().iter().zip(self.spectrum.vectors.rows()).all(|(&value, axis)| {
            let own = axis.iter().zip(&squares).map(|(entry, square)| entry * entry * square);
            value > share * own.sum::<f64>()
        }))
    }

    /// Whether float32 products were fine enough for every component.
    pub fn resolved_in_single(&self) -> Result<bool> {
        // The other solvers' products sum over all columns, so the largest one's rounding reaches
        // all.
        let least = if self.solver == Solver::Covariance { 1e-5 } else { 1e-3 };
        Ok(self.count_above(least) == self.expected().len()
            && self.stands_out(SINGLE_RESOLUTION)?)
    }

    /// With `used`, the solver ran on the used columns, and the model is for the original table.
    /// Its axes stay in the used columns, unless there are more of them than the rank.
    pub fn into_model(
        self,
        context: &Context,
        components: usize,
        used: Option<&UsedColumns>,
    ) -> Result<Model> {
        let rank = self.expected().iter().take_while(|&&value| value > 0.0).count().min(components);
        let Self { standard, spectrum, solver } = self;
        let kept = used.and_then(|used| used.kept.as_deref());
        let lengths = buffer::collect(standard.lengths())?;
        let width = kept.map_or(lengths.len(), <[u32]>::len);
        let mut axes = buffer::matrix(components, width)?;
        context.for_each(buffer::bands(&mut axes, 1).take(rank), |(index, axis)| {
            let entries = spectrum.vectors.row(index.start).into_iter().zip(&lengths);
            for (out, (&entry, &length)) in axis.iter_mut().zip(entries) {
                *out = if length == 0.0 { 0.0 } else { entry };
            }
            fix_sign(axis);
            Ok(())
        })?;
        let deviation =
            |at: usize| if at < rank { standard.deviation(spectrum.values[at]) } else { 0.0 };
        let deviations = buffer::collect((0..components).map(deviation))?;
        let widen = |values| if let Some(used) = used { used.widen(values) } else { Ok(values) };
        let column_deviations = widen(standard.column_deviations()?)?;
        let (means, held_columns) = (widen(standard.means)?, kept.map(buffer::to_vec).transpose()?);
        let mut model = Model { means, column_deviations, axes, held_columns, deviations, solver };
        if rank < components || components == 0 {
            model = model.widened()?;
            // Any directions would do beyond the rank; fixed ones make every solver agree.
            orthonormalise(context, &mut model.axes, rank..components, &mut Random::new(0))?;
            buffer::bands(&mut model.axes, 1).skip(rank).for_each(|(_, axis)| fix_sign(axis));
        }
        Ok(model)
    }
}

impl Model {
    /// The same model, with axes that hold every column.
    pub(super) fn widened(self) -> Result<Self> {
        let axes = if self.held_columns.is_some() { self.wide_axes()? } else { self.axes };
        Ok(Self { axes, held_columns: None, ..self })
    }

    /// The axes in all the columns, and in type `P`.
    pub fn wide_axes<P: Real>(&self) -> Result<Array2<P>> {
        widen_rows(&self.axes, self.held_columns.as_deref(), self.means.len())
    }
}

/// Makes the largest entry positive. Of entries that tie to rounding, the first decides, so that
/// the sign is repeatable.
fn fix_sign(axis: &mut [f64]) {
    let largest = axis.iter().fold(0.0, |most, value| value.abs().max(most));
    let first = axis.iter().find(|value| value.abs() >= largest * (1.0 - 1e-9));
    if first.is_some_and(|&value| value < 0.0) {
        axis.iter_mut().for_each(|value| *value = -*value);
    }
}
