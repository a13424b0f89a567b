//! Centres, exactly and in the layouts that the searches read.

use std::sync::OnceLock;

use ndarray::Array2;

use super::projection::Shortened;
use super::row_lanes::{Narrow, suits};
use crate::data::Row;
use crate::distance::{Block, Packed, Rounding};
use crate::kmeans::problem::{FEW_ROWS, Problem, squared_lengths};
use crate::runtime::{Aligned, buffer};
use crate::simd::lane_count;
use crate::{Error, Result};

pub enum Layout {
    /// For few columns.
    Narrow(Box<Narrow>),
    Wide(Box<Wide>),
    /// Each column's values side by side, for sparse rows, and the centres' squared lengths.
    ByColumn {
        values: Aligned<f32>,
        norms: Vec<f32>,
    },
    /// Every distance is taken in float64: the rows are few, or a centre is too far out for
    /// float32.
    Unscreened,
}

fn fit_float32(norms: &[f32]) -> bool {
    norms.iter().all(|&norm| norm < Rounding::LARGEST_NORM)
}

impl Layout {
    fn by_column(centres: &Array2<f64>, lengths: &[f64], scale: f64) -> Result<Self> {
        let mut norms: Vec<f32> = lengths.iter().map(|&length| length as f32).collect();
        if !fit_float32(&norms) {
            return Ok(Self::Unscreened);
        }
        norms.resize(Centres::padded(norms.len()), f32::INFINITY);
        let mut values = Aligned::zeros(centres.ncols().saturating_mul(norms.len()))?;
        for (out, column) in values.chunks_exact_mut(norms.len()).zip(centres.columns()) {
            out.iter_mut().zip(column).for_each(|(out, value)| *out = (value * scale) as f32);
        }
        Ok(Self::ByColumn { values, norms })
    }

    fn dense(problem: &Problem, centres: &Array2<f64>) -> Result<Self> {
        let (count, columns) = centres.dim();
        let rows = Block::of(&centres.view().into(), &(0..count), &problem.frame)?;
        Ok(if !fit_float32(&rows.norms) || !Rounding::of(columns).is_usable() {
            Self::Unscreened
        } else if suits(columns, count) {
            Self::Narrow(Box::new(Narrow::new(rows, columns)?))
        } else {
            let projected = problem
                .projection
                .as_ref()
                .map(|projection| projection.shortened(&rows))
                .transpose()?;
            Self::Wide(Box::new(Wide { rows, projected, packed: OnceLock::new() }))
        })
    }
}

pub struct Wide {
    pub rows: Block<f32>,
    pub projected: Option<Shortened>,
    packed: OnceLock<Result<Packed<f32>>>,
}

impl Wide {
    /// Packed on first use: where bounds settle every row, it is never needed.
    pub fn packed(&self) -> Result<&Packed<f32>> {
        self.packed.get_or_init(|| Packed::from_block(&self.rows)).as_ref().map_err(Error::clone)
    }
}

pub struct Centres {
    pub exact: Array2<f64>,
    pub layout: Layout,
    lengths: Vec<f64>,
    scale: f64,
}

impl Centres {
    pub fn new(problem: &Problem, exact: Array2<f64>) -> Result<Self> {
        let lengths = squared_lengths(problem, &exact);
        let layout = match problem.table.is_sparse() {
            _ if problem.table.rows() <= FEW_ROWS => Layout::Unscreened,
            true => Layout::by_column(&exact, &lengths, problem.frame.scale())?,
            false => Layout::dense(problem, &exact)?,
        };
        Ok(Self { exact, layout, lengths, scale: problem.frame.scale() })
    }

    pub fn count(&self) -> usize {
        self.exact.nrows()
    }

    /// The length of a row of scores for `count` centres.
    pub fn padded(count: usize) -> usize {
        count.next_multiple_of(2 * lane_count::<f32>())
    }

    #[inline(always)]
    pub fn centre(&self, label: usize) -> &[f64] {
        let columns = self.exact.ncols();
        &buffer::flat(&self.exact)[label * columns..][..columns]
    }

    /// The exact squared distance in the frame's units: the one measure that decides every label.
    #[inline(always)]
    pub fn distance(&self, row: Row, label: usize) -> f64 {
        if row.factor == 0.0 {
            // Under cosine a row of zeros ties with every centre, however their lengths round.
            return self.scale * self.scale;
        }
        row.squared_distance(self.centre(label), self.lengths[label], self.scale)
    }
}
