//! What a solver finds, how far it can be trusted, and the model made of it.

use ndarray::Array2;

use super::options::Solver;
use super::standard::Standard;
use super::used_columns::UsedColumns;
use crate::linalg::{Spectrum, orthonormalise};
use crate::runtime::{Random, buffer};
use crate::{Context, Real, Result};

/// The least share of its columns' variance that a component found from float32 products may have.
const SINGLE_RESOLUTION: f64 = 5e-2;

/// A decomposition. It holds deviations, not variances, because those could overflow.
#[derive(Debug, Clone)]
pub struct Model<P = f64> {
    pub means: Vec<f64>,
    /// Each column's standard deviation, before any scaling.
    pub column_deviations: Vec<f64>,
    /// Unit vectors as rows, each with its largest entry positive.
    pub axes: Array2<P>,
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
    pub fn stands_out(&self, share: f64) -> bool {
        let squares = self.standard.diagonal();
        self.expected().iter().zip(self.spectrum.vectors.rows()).all(|(&value, axis)| {
            let own = axis.iter().zip(&squares).map(|(entry, square)| entry * entry * square);
            value > share * own.sum::<f64>()
        })
    }

    /// Whether float32 products were fine enough for every component.
    pub fn resolved_in_single(&self) -> bool {
        // The other solvers' products add up all the columns, so the largest blurs the rest.
        let least = if self.solver == Solver::Covariance { 1e-5 } else { 1e-3 };
        self.count_above(least) == self.expected().len() && self.stands_out(SINGLE_RESOLUTION)
    }

    /// With `used`, this was found in the narrow table, and the model is of the whole one.
    pub fn into_model<P: Real>(
        self,
        context: &Context,
        components: usize,
        used: Option<&UsedColumns>,
        compact: bool,
    ) -> Result<Model<P>> {
        let columns = used.map_or(self.standard.means.len(), UsedColumns::whole_width);
        let rank = self.expected().iter().take_while(|&&value| value > 0.0).count().min(components);
        let held_columns: Option<Vec<u32>> = used
            .filter(|_| compact && rank == components && components > 0)
            .map(|used| used.kept().map(|column| column as u32).collect());
        let width = held_columns.as_ref().map_or(columns, Vec::len);
        let mut axes = buffer::matrix::<P>(components, width)?;
        if rank == components {
            self.write_axes(context, rank, used.filter(|_| held_columns.is_none()), &mut axes)?;
        } else {
            // Any directions would do beyond the rank; fixed ones make every solver agree.
            let mut completed = buffer::matrix(components, columns)?;
            self.write_axes(context, rank, used, &mut completed)?;
            orthonormalise(context, &mut completed, rank..components, &mut Random::new(0))?;
            buffer::flat_mut(&mut completed)
                .chunks_exact_mut(columns)
                .skip(rank)
                .for_each(fix_sign);
            axes.zip_mut_with(&completed, |out, &value| *out = P::of(value));
        }
        let deviation = |index: usize| {
            if index < rank { self.standard.deviation(self.spectrum.values[index]) } else { 0.0 }
        };
        let widen = |values: Vec<f64>| match used {
            Some(used) => used.widen(&values),
            None => Ok(values),
        };
        Ok(Model {
            deviations: (0..components).map(deviation).collect(),
            column_deviations: widen(self.standard.column_deviations())?,
            means: widen(self.standard.means)?,
            axes,
            held_columns,
            solver: self.solver,
        })
    }

    /// Writes the first `rank` vectors over zeros. A column of no length gets exactly zero.
    fn write_axes<P: Real>(
        &self,
        context: &Context,
        rank: usize,
        used: Option<&UsedColumns>,
        axes: &mut Array2<P>,
    ) -> Result<()> {
        let (lengths, columns) = (buffer::collect(self.standard.lengths())?, axes.ncols());
        let rows = buffer::flat_mut(axes).chunks_exact_mut(columns).take(rank).enumerate();
        let scratch = || buffer::zeros::<f64>(lengths.len());
        context.map_with(rows, scratch, |axis, (index, out)| {
            let entries = self.spectrum.vectors.row(index).into_iter().zip(&lengths);
            for (out, (&entry, &length)) in axis.iter_mut().zip(entries) {
                *out = if length == 0.0 { 0.0 } else { entry };
            }
            fix_sign(axis);
            match used {
                Some(used) => used.widen_into(axis, out),
                None => out.iter_mut().zip(&*axis).for_each(|(out, &entry)| *out = P::of(entry)),
            }
            Ok(())
        })?;
        Ok(())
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
