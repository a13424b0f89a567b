//! Centres, exactly and in the layouts that the searches read.

use std::sync::OnceLock;

use ndarray::{Array2, ArrayView2};

use super::narrow;
use super::space::Space;
use crate::error::ensure;
use crate::linalg::Row;
use crate::linalg::buffer::{self, Aligned};
use crate::linalg::simd::lane_count;
use crate::linalg::tile::{Block, Packed, Rounding};
use crate::linalg::vector::sum_pairs;
use crate::{Error, Real, Result, Table};

/// Labels are counted in float32 lanes, which hold whole numbers up to this.
pub const MOST: usize = 1 << 24;

pub enum Layout {
    /// For few columns.
    Narrow(Vec<narrow::Quad>),
    Wide(Box<Wide>),
    /// Each column's values side by side, for sparse rows, and the centres' squared lengths.
    ByColumn {
        values: Aligned<f32>,
        norms: Vec<f32>,
    },
    /// Some centre is too far out for float32, so every distance is taken in float64.
    Unscreened,
}

pub struct Wide {
    pub rows: Block<f32>,
    pub projected: Option<Packed<f32>>,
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

pub fn check<T: Real>(centres: ArrayView2<f64>, table: &Table<T>) -> Result<()> {
    table.check_shape()?;
    let ((count, columns), expected) = (centres.dim(), table.columns());
    ensure!(columns == expected, "X has {expected} columns, but the centres have {columns}");
    ensure!((1..=MOST).contains(&count), "there must be between 1 and {MOST} centres");
    ensure!(centres.iter().all(|value| value.is_finite()), "the centres contain NaN or infinity");
    Ok(())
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
        let (lengths, scale) = (squared_lengths(space, &exact), space.frame.scale());
        let (count, columns) = exact.dim();
        let fits = |norms: &[f32]| norms.iter().all(|&norm| norm < Rounding::LARGEST_NORM);
        let mut layout = Layout::Unscreened;
        if space.table.sparse().is_some() {
            let mut norms: Vec<f32> = lengths.iter().map(|&length| length as f32).collect();
            if fits(&norms) {
                norms.resize(Self::padded(count), f32::INFINITY);
                let mut values = Aligned::zeros(columns.saturating_mul(norms.len()))?;
                for (out, column) in values.chunks_exact_mut(norms.len()).zip(exact.columns()) {
                    out.iter_mut()
                        .zip(column)
                        .for_each(|(out, value)| *out = (value * scale) as f32);
                }
                layout = Layout::ByColumn { values, norms };
            }
        } else {
            let rows = Block::of(&exact.view().into(), &(0..count), &space.frame)?;
            if fits(&rows.norms) && columns <= narrow::MOST_COLUMNS {
                layout = Layout::Narrow(narrow::pack(&rows, columns));
            } else if fits(&rows.norms) {
                let projected = space
                    .projection
                    .as_ref()
                    .map(|projection| projection.pack(&rows))
                    .transpose()?;
                layout = Layout::Wide(Box::new(Wide { rows, projected, packed: OnceLock::new() }));
            }
        }
        Ok(Self { exact, layout, lengths, scale })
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
        row.squared_distance(self.centre(label), self.lengths[label], self.scale)
    }
}
