//! What a caller asks of t-SNE, and the whole schedule that follows from it.
//!
//! The first [`EARLY_STEPS`] exaggerate the attraction, so that clusters form and pass through
//! each other while the map is small. The rest let it spread, with more momentum.
//!
//! A large map may follow a shorter, *brisk* schedule. It has a high momentum, and divides each
//! row's step by the stiffness of its own edges. Its exaggeration falls gradually: removed at once,
//! it would let the map expand so fast that a curve of rows would break.

use std::ops::{Deref, Range};

use super::edges::MOST_PACKED_ROWS;
use crate::Result;
use crate::error::check_range;
use crate::tuning::Tuning;

/// Steps with early exaggeration.
pub const EARLY_STEPS: usize = 250;
const EARLY_MOMENTUM: f32 = 0.8;
const MOMENTUM: f32 = 0.9;
/// At a brisk pace, the early steps over which the exaggeration falls geometrically.
const EASING: Range<usize> = 175..225;
/// The steps that follow the easing for up to 100,000 rows, and those that each doubling of rows
/// adds.
const SPREADING_STEPS: usize = 135;
const STEPS_PER_DOUBLING: usize = 15;
/// More momentum would spread the map sooner, but would detach the branches of tree-shaped data.
const SPREADING_MOMENTUM: f32 = 0.972;
/// A rate up to this, in scikit-learn's units, is taken as given however few the rows are.
const GENTLE_RATE: f64 = 10.0;
/// The steps that scikit-learn takes. A rate that was chosen for scikit-learn needs as many.
const SLOW_STEPS: usize = 1000;

#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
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
    /// Whether a large map with no given rate may go at a brisk pace.
    pub shortcuts: bool,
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
            shortcuts: true,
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
#[derive(Clone, Copy)]
pub struct Phase {
    pub exaggeration: f32,
    pub momentum: f32,
    /// For a gradient without its [constant factor](Valid::gradient_factor).
    pub rate: f32,
    /// Whether gains come from the rows' stiffness, rather than from the signs of their steps.
    pub by_stiffness: bool,
}

fn doublings(rows: usize) -> f64 {
    (rows as f64 / 1e5).log2().max(0.0)
}

impl Valid {
    /// Whether to follow the brisk schedule. It overshoots with lighter tails or weaker attraction.
    pub fn is_brisk(&self, tuning: &Tuning, rows: usize) -> bool {
        self.shortcuts
            && self.learning_rate.is_none()
            && self.dof <= 1.0
            && self.exaggeration >= 1.0
            && self.early_exaggeration >= 4.0
            && (tuning.brisk_least_rows..=MOST_PACKED_ROWS).contains(&rows)
    }

    pub fn phase(&self, step: usize, rows: usize, brisk: bool) -> Phase {
        let (early, late) = (self.early_exaggeration as f32, self.exaggeration as f32);
        let by_stiffness = brisk && step >= EASING.start;
        let (exaggeration, momentum) = if by_stiffness {
            let left = EASING.end.saturating_sub(step) as f32 / EASING.len() as f32;
            (late * (early / late).powf(left), SPREADING_MOMENTUM)
        } else if step < EARLY_STEPS {
            (early, EARLY_MOMENTUM)
        } else {
            (late, MOMENTUM)
        };
        let stable = rows as f32 / exaggeration;
        let held = |rate: f64| {
            let given = rate as f32 * self.gradient_factor();
            if rate <= GENTLE_RATE { given } else { given.min(stable) }
        };
        let rate = self.learning_rate.map_or(stable, held);
        Phase { exaggeration, momentum, rate, by_stiffness }
    }

    /// The steps that a map of so many rows takes by default. A larger map has farther to spread,
    /// and a slower rate takes longer over it.
    pub fn default_steps(&self, tuning: &Tuning, rows: usize) -> usize {
        if self.is_brisk(tuning, rows) {
            let extra = STEPS_PER_DOUBLING * doublings(rows).round() as usize;
            return EASING.end + SPREADING_STEPS + extra;
        }
        let steps = 600 + 10 * (10.0 * doublings(rows)).round_ties_even() as usize;
        let Phase { exaggeration, rate, .. } = self.phase(EARLY_STEPS, rows, false);
        if rate < rows as f32 / exaggeration { steps.max(SLOW_STEPS) } else { steps }
    }

    /// The constant factor `2 (dof + 1) / dof`, which scikit-learn's gradient has and ours leaves
    /// out.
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
