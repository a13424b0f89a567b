//! Centres in float64, and the one measure of distance that decides every label.

use ndarray::Array2;

use super::source::Source;
use crate::data::{Precision, Row};
use crate::runtime::buffer;
use crate::{Result, Table};

pub struct Centres {
    pub exact: Array2<f64>,
    /// Squared lengths in the frame's units, which only sparse rows need.
    pub lengths: Vec<f64>,
    /// Under cosine, the centres that are zero. Each is at right angles to every row.
    pub undirected: Vec<usize>,
    scale: f64,
}

impl Centres {
    pub fn new(source: &Source, exact: Array2<f64>) -> Result<Self> {
        let (scale, is_sparse) = (source.frame.scale(), source.table.is_sparse());
        let centres = buffer::flat(&exact).chunks_exact(exact.ncols());
        // Summed in order, so that adding or dropping columns of zeros changes no bit.
        let length = |centre: &[f64]| centre.iter().map(|value| (value * scale).powi(2)).sum();
        let lengths = centres.map(|centre| if is_sparse { length(centre) } else { 0.0 });
        let lengths = buffer::collect(lengths)?;
        let is_zero = |&label: &usize| buffer::row(&exact, label).iter().all(|&value| value == 0.0);
        let checked = if source.is_cosine() { exact.nrows() } else { 0 };
        let undirected = buffer::collect((0..checked).filter(is_zero))?;
        Ok(Self { exact, lengths, undirected, scale })
    }

    pub fn table(&self) -> Table<'_> {
        self.exact.view().into()
    }

    pub fn count(&self) -> usize {
        self.exact.nrows()
    }

    #[inline(always)]
    pub fn centre(&self, label: usize) -> &[f64] {
        buffer::row(&self.exact, label)
    }

    /// The exact squared distance, in the frame's units.
    #[inline(always)]
    pub fn distance(&self, row: Row, label: usize) -> f64 {
        // Under cosine a row of zeros ties with every centre, however their lengths round.
        if row.factor == 0.0
            || (!self.undirected.is_empty() && self.undirected.binary_search(&label).is_ok())
        {
            return 2.0 * self.scale * self.scale;
        }
        row.squared_distance(self.centre(label), self.lengths[label], self.scale)
    }

    /// Each row's distance to its own centre, or without `labels` to the first.
    pub fn distances(&self, source: &Source, labels: Option<&[u32]>) -> Result<Vec<f64>> {
        source.table.measure_rows(
            source.context,
            #[inline(always)]
            |index, row| self.distance(row, labels.map_or(0, |labels| labels[index] as usize)),
        )
    }
}

/// Whether a dense centre has length one, but for its rounding to that precision.
#[inline(always)]
pub fn has_length_one(centre: Row, precision: Precision) -> bool {
    (centre.squared_length(1.0) - 1.0).abs() <= 2.0 * precision.epsilon() + 1e-13
}
