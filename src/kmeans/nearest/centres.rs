//! Centres, exactly and in the layouts that the searches read.

use std::sync::OnceLock;

use ndarray::{Array2, ArrayView2};

use super::narrow::{self, Narrow};
use super::projection::Shortened;
use super::space::Space;
use crate::error::ensure;
use crate::linalg::Row;
use crate::linalg::buffer::{self, Aligned};
use crate::linalg::simd::{lane_count, with_simd};
use crate::linalg::tile::{Block, Packed, Rounding};
use crate::linalg::vector::sum_pairs;
use crate::{Error, Real, Result, Table};

/// Labels are counted in float32 lanes, which hold whole numbers up to this.
pub const MOST: usize = 1 << 24;
/// Up to this many rows, laying the centres out would take longer than measuring them all.
pub const FEW_ROWS: usize = 2;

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

    fn dense<T: Real>(space: &Space<T>, centres: &Array2<f64>) -> Result<Self> {
        let (count, columns) = centres.dim();
        let rows = Block::of(&centres.view().into(), &(0..count), &space.frame)?;
        Ok(if !fit_float32(&rows.norms) || !Rounding::of(columns).is_usable() {
            Self::Unscreened
        } else if narrow::suits(columns, count) {
            Self::Narrow(Box::new(Narrow::new(rows, columns)?))
        } else {
            let projected = space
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

/// Checks centres against a table, and returns the mean of their absolute values.
pub fn checked_size<T: Real>(centres: ArrayView2<f64>, table: &Table<T>) -> Result<f64> {
    table.check_shape()?;
    let ((count, columns), expected) = (centres.dim(), table.columns());
    ensure!(columns == expected, "X has {expected} columns, but the centres have {columns}");
    ensure!((1..=MOST).contains(&count), "there must be between 1 and {MOST} centres");
    let (standard, share) = (centres.as_standard_layout(), (centres.len() as f64).recip());
    let values = standard.as_slice().unwrap_or_default();
    let size = with_simd!(|_| sum_pairs(values, values, |value, _| value.abs() * share));
    ensure!(size.is_finite(), "the centres contain NaN or infinity");
    Ok(size)
}

/// What [`Row::squared_distance`] needs to know of each centre. Dense rows need nothing.
pub fn squared_lengths<T: Real>(space: &Space<T>, centres: &Array2<f64>) -> Vec<f64> {
    let (scale, sparse) = (space.frame.scale(), space.table.sparse().is_some());
    let length = |centre| {
        if sparse {
            sum_pairs(centre, centre, |value: f64, _| (value * scale).powi(2))
        } else {
            0.0
        }
    };
    buffer::flat(centres).chunks_exact(centres.ncols()).map(length).collect()
}

impl Centres {
    pub fn new<T: Real>(space: &Space<T>, exact: Array2<f64>) -> Result<Self> {
        let lengths = squared_lengths(space, &exact);
        let layout = match space.table.sparse() {
            _ if space.table.rows() <= FEW_ROWS => Layout::Unscreened,
            Some(_) => Layout::by_column(&exact, &lengths, space.frame.scale())?,
            None => Layout::dense(space, &exact)?,
        };
        Ok(Self { exact, layout, lengths, scale: space.frame.scale() })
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
    pub fn distance<T: Real>(&self, row: Row<T>, label: usize) -> f64 {
        if row.factor == 0.0 {
            // Under cosine a row of zeros ties with every centre, however their lengths round.
            return self.scale * self.scale;
        }
        row.squared_distance(self.centre(label), self.lengths[label], self.scale)
    }
}
