//! What a caller asks of t-SNE, and the whole schedule that follows from it.
//!
//! The first [`EARLY_STEPS`] exaggerate the attraction, so that clusters form and pass through
//! each other while the map is small. The rest let it spread, with more momentum.

use std::ops::Deref;

use crate::Result;
use crate::error::check_range;

/// Steps with early exaggeration.
pub const EARLY_STEPS: usize = 250;
const EARLY_MOMENTUM: f32 = 0.8;
const MOMENTUM: f32 = 0.9;
/// A rate up to this, in scikit-learn's units, is taken as given however few the rows are.
const GENTLE_RATE: f64 = 10.0;
/// The steps that scikit-learn takes, and that a rate chosen for it counts on.
const SLOW_STEPS: usize = 1000;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Degrees of freedom of the map's kernel. Fewer give heavier tails, and finer clusters.
    pub dof: f64,
    /// Zero makes the repulsion exact; larger values make it quicker and rougher.
    pub angle: f64,
    /// What the attraction is multiplied by for the first [`EARLY_STEPS`].
    pub early_exaggeration: f64,
    /// What it is multiplied by afterwards.
    pub exaggeration: f64,
    /// In scikit-learn's units. By default, the number of rows over the current exaggeration,
    /// for a gradient without its constant factor. Longer steps than that overshoot the
    /// attraction and scatter the map, so it is also the ceiling of a rate that is given.
    pub learning_rate: Option<f64>,
    /// Stops after this many steps without a fall in the divergence.
    pub patience: usize,
    pub min_grad_norm: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            dof: 1.0,
            angle: 0.5,
            early_exaggeration: 12.0,
            exaggeration: 1.0,
            learning_rate: None,
            patience: 300,
            min_grad_norm: 1e-7,
        }
    }
}

impl Options {
    pub fn check(self) -> Result<Valid> {
        let positive = || f64::MIN_POSITIVE..=f32::MAX.into();
        check_range("dof", self.dof, 0.01..=1000.0)?;
        check_range("angle", self.angle, 0.0..=1.0)?;
        check_range("early_exaggeration", self.early_exaggeration, 1.0..=f32::MAX.into())?;
        check_range("exaggeration", self.exaggeration, positive())?;
        check_range("learning_rate", self.learning_rate.unwrap_or(1.0), positive())?;
        check_range("min_grad_norm", self.min_grad_norm, 0.0..=f64::MAX)?;
        Ok(Valid(self))
    }
}

/// [`Options`] that have passed their check.
#[derive(Debug, Clone, Copy)]
pub struct Valid(Options);

impl Deref for Valid {
    type Target = Options;

    fn deref(&self) -> &Options {
        &self.0
    }
}

/// How one step is taken.
pub struct Phase {
    pub exaggeration: f32,
    pub momentum: f32,
    /// For a gradient without its [constant factor](Valid::gradient_factor).
    pub rate: f32,
}

impl Valid {
    pub fn phase(&self, step: usize, rows: usize) -> Phase {
        let (exaggeration, momentum) = match step < EARLY_STEPS {
            true => (self.early_exaggeration as f32, EARLY_MOMENTUM),
            false => (self.exaggeration as f32, MOMENTUM),
        };
        let stable = rows as f32 / exaggeration;
        let held = |rate: f64| {
            let given = rate as f32 * self.gradient_factor();
            if rate <= GENTLE_RATE { given } else { given.min(stable) }
        };
        Phase { exaggeration, momentum, rate: self.learning_rate.map_or(stable, held) }
    }

    /// The steps that a map of so many rows takes by default. A larger map has farther to spread,
    /// and a slower rate takes longer over it.
    pub fn default_steps(&self, rows: usize) -> usize {
        let doublings = (rows as f64 / 1e5).log2().max(0.0);
        let steps = 600 + 10 * (10.0 * doublings).round_ties_even() as usize;
        let Phase { exaggeration, rate, .. } = self.phase(EARLY_STEPS, rows);
        if rate < rows as f32 / exaggeration { steps.max(SLOW_STEPS) } else { steps }
    }

    /// What scikit-learn's gradient has, and ours leaves out.
    pub fn gradient_factor(&self) -> f32 {
        let dof = self.dof as f32;
        2.0 * (dof + 1.0) / dof
    }

    /// The learning rate given, or else the one after the early steps, in scikit-learn's units.
    pub fn final_rate(&self, rows: usize) -> f64 {
        let factor = 2.0 * (self.dof + 1.0) / self.dof;
        self.learning_rate.unwrap_or(rows as f64 / self.exaggeration / factor)
    }
}
