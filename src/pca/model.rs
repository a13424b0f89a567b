//! What a solver finds, how far it can be trusted, and the model made of it.

use ndarray::{Array2, ArrayView1};

use super::options::Solver;
use super::standard::Standard;
use crate::linalg::{Spectrum, orthonormalise};
use crate::runtime::{Random, buffer};
use crate::{Context, Result};

/// The least share of its columns' variance that a component found from float32 products may have.
const SINGLE_RESOLUTION: f64 = 1e-2;

/// A decomposition. It holds deviations, not variances, because those could overflow.
#[derive(Debug, Clone)]
pub struct Model {
    pub means: Vec<f64>,
    /// Each column's standard deviation, before any scaling.
    pub column_deviations: Vec<f64>,
    /// Unit vectors as rows, each with its largest entry positive.
    pub axes: Array2<f64>,
    /// The standard deviation along each axis; zero where it is within the solver's rounding.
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
    fn expected(&self) -> &[f64] {
        &self.spectrum.values[..self.spectrum.values.len().min(self.standard.greatest_rank())]
    }

    pub fn resolved(&self, share: f64) -> bool {
        self.expected().iter().all(|&value| value >= share * self.spectrum.values[0])
    }

    /// Rounding in a product is relative to the columns involved, not to the largest of all.
    pub fn resolved_in_single(&self) -> bool {
        let squares = self.standard.squared_spreads();
        let clear = |(value, axis): (&f64, ArrayView1<f64>)| {
            *value
                >= SINGLE_RESOLUTION
                    * axis
                        .iter()
                        .zip(&squares)
                        .map(|(entry, square)| entry * entry * square)
                        .sum::<f64>()
        };
        self.resolved(1e-5) && self.expected().iter().zip(self.spectrum.vectors.rows()).all(clear)
    }

    pub fn into_model(self, context: &Context, components: usize) -> Result<Model> {
        let columns = self.standard.means.len();
        let noise = 4.0 * f64::EPSILON * (columns as f64).sqrt();
        let floor = self.spectrum.values.first().unwrap_or(&0.0)
            * if self.solver == Solver::Full { (4.0 * noise).powi(2) } else { noise };
        let rank =
            self.expected().iter().take_while(|&&value| value > floor).count().min(components);
        let mut axes = buffer::matrix(components, columns)?;
        let varying =
            buffer::collect((0..columns).filter(|&column| self.standard.spreads[column] != 0.0))?;
        for (mut axis, vector) in
            axes.rows_mut().into_iter().zip(self.spectrum.vectors.rows()).take(rank)
        {
            varying.iter().for_each(|&column| axis[column] = vector[column]);
        }
        // Any directions would do beyond the rank; fixed ones make every solver agree.
        orthonormalise(context, &mut axes, rank..components, &mut Random::new(0))?;
        for mut axis in axes.rows_mut() {
            // Of entries that tie to rounding, the first decides, so that the sign is repeatable.
            let largest = axis.fold(0.0, |most, value| value.abs().max(most));
            if axis
                .iter()
                .find(|value| value.abs() >= largest * (1.0 - 1e-9))
                .is_some_and(|&value| value < 0.0)
            {
                axis.mapv_inplace(|value| -value);
            }
        }
        let deviation = |index: usize| {
            if index < rank { self.standard.deviation(self.spectrum.values[index]) } else { 0.0 }
        };
        let deviations = (0..components).map(deviation).collect();
        Ok(Model {
            column_deviations: self.standard.column_deviations(),
            means: self.standard.means,
            axes,
            deviations,
            solver: self.solver,
        })
    }
}
