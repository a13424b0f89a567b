//! What a solver finds, how far it can be trusted, and the model made of it.

use ndarray::Array2;

use super::options::Solver;
use super::standard::Standard;
use crate::data::{UsedColumns, widen_rows};
use crate::linalg::{Spectrum, orthonormalise};
use crate::runtime::{Random, buffer};
use crate::{Context, Real, Result};

/// The least share of its columns' variance that a component found from float32 products may have.
/// After one far row, a block's sum can round the same way at each of the rest, by 3e-6 in all.
const SINGLE_RESOLUTION: f64 = 0.2;

/// A decomposition. It holds deviations, not variances, because those could overflow.
#[derive(Debug, Clone)]
pub struct Model {
    pub means: Vec<f64>,
    /// Each column's standard deviation, before any scaling.
    pub column_deviations: Vec<f64>,
    /// Unit vectors as rows, each with its largest entry positive.
    pub axes: Array2<f64>,
    /// After [`fit_compact`](super::fit_compact), the only columns that the axes may hold. They are
    /// zero in all others.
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
        self.expected()
            .iter()
            .take_while(|&&value| value >= share * self.spectrum.values[0])
            .count()
    }

    /// Whether each component has at least this share of the variance of the columns that it is
    /// made of. The rounding in a product of two columns is relative to those two.
    pub fn stands_out(&self, share: f64) -> Result<bool> {
        let squares = self.standard.diagonal()?;
        Ok(self.expected().iter().zip(self.spectrum.vectors.rows()).all(|(&value, axis)| {
            let own = axis.iter().zip(&squares).map(|(entry, square)| entry * entry * square);
            value > share * own.sum::<f64>()
        }))
    }

    /// Whether float32 products were fine enough for every component.
    pub fn resolved_in_single(&self) -> Result<bool> {
        // The other solvers' products add up all the columns, so the largest blurs the rest.
        let least = if self.solver == Solver::Covariance { 1e-5 } else { 1e-3 };
        Ok(self.count_above(least) == self.expected().len()
            && self.stands_out(SINGLE_RESOLUTION)?)
    }

    /// With `used`, this was found in its table, and the model is of the original. Its axes stay in
    /// the used columns, unless some lie beyond the rank.
    pub fn into_model(
        self,
        context: &Context,
        components: usize,
        used: Option<&UsedColumns>,
    ) -> Result<Model> {
        let rank = self.expected().iter().take_while(|&&value| value > 0.0).count().min(components);
        let (Self { standard, spectrum, solver }, used) =
            (self, used.filter(|used| used.kept.is_some()));
        let kept = used.and_then(|used| used.kept.as_ref());
        let (lengths, width) =
            (buffer::collect(standard.lengths())?, kept.map_or(standard.means.len(), Vec::len));
        let mut axes = buffer::matrix(components, width)?;
        context.for_each(buffer::bands(&mut axes, 1).take(rank), |(index, axis)| {
            let entries = spectrum.vectors.row(index.start).into_iter().zip(&lengths);
            for (out, (&entry, &length)) in axis.iter_mut().zip(entries) {
                *out = if length == 0.0 { 0.0 } else { entry };
            }
            fix_sign(axis);
            Ok(())
        })?;
        let mut held_columns =
            kept.map(|kept| buffer::collect(kept.iter().copied())).transpose()?;
        if rank < components || components == 0 {
            if let Some(used) = used {
                (axes, held_columns) = (used.widen_rows(&axes)?, None);
            }
            // Any directions would do beyond the rank; fixed ones make every solver agree.
            orthonormalise(context, &mut axes, rank..components, &mut Random::new(0))?;
            buffer::bands(&mut axes, 1).skip(rank).for_each(|(_, axis)| fix_sign(axis));
        }
        let deviation =
            |at: usize| if at < rank { standard.deviation(spectrum.values[at]) } else { 0.0 };
        let widen = |values| if let Some(used) = used { used.widen(values) } else { Ok(values) };
        let (deviations, column_deviations) =
            ((0..components).map(deviation).collect(), widen(standard.column_deviations()?)?);
        Ok(Model {
            means: widen(standard.means)?,
            column_deviations,
            axes,
            held_columns,
            deviations,
            solver,
        })
    }
}

impl Model {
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
