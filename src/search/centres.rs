//! Centres in float64, and the one measure of distance that decides every label.

use ndarray::Array2;

use super::source::Source;
use crate::data::{Precision, Row, typed};
use crate::runtime::buffer;
use crate::simd::sum_pairs;
use crate::{Context, Real, Result, Table};

pub struct Centres {
    pub exact: Array2<f64>,
    /// Squared lengths in the frame's units, which only sparse rows need.
    pub lengths: Vec<f64>,
    /// Under cosine, the centres that are zero. Each is at right angles to every row.
    pub undirected: Vec<usize>,
    scale: f64,
}

impl Centres {
    pub fn new(source: &Source, exact: Array2<f64>) -> Self {
        let (scale, centres) =
            (source.frame.scale(), buffer::flat(&exact).chunks_exact(exact.ncols()));
        // Summed in order, so that adding or dropping columns of zeros changes no bit.
        let length = |centre: &[f64]| centre.iter().map(|value| (value * scale).powi(2)).sum();
        let lengths = match source.table.is_sparse() {
            true => centres.clone().map(length).collect(),
            false => vec![0.0; exact.nrows()],
        };
        let is_undirected =
            |centre: &[f64]| source.is_cosine() && centre.iter().all(|&value| value == 0.0);
        let undirected = centres
            .enumerate()
            .filter(|(_, centre)| is_undirected(centre))
            .map(|(label, _)| label)
            .collect();
        Self { exact, lengths, undirected, scale }
    }

    pub fn table(&self) -> Table<'_> {
        self.exact.view().into()
    }

    pub fn count(&self) -> usize {
        self.exact.nrows()
    }

    #[inline(always)]
    pub fn centre(&self, label: usize) -> &[f64] {
        let columns = self.exact.ncols();
        &buffer::flat(&self.exact)[label * columns..][..columns]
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
    pub fn distances(
        &self,
        context: &Context,
        table: &Table,
        labels: Option<&[u32]>,
    ) -> Result<Vec<f64>> {
        table.measure_rows(
            context,
            #[inline(always)]
            |index, row| self.distance(row, labels.map_or(0, |labels| labels[index] as usize)),
        )
    }
}

/// Whether a dense centre has length one, but for its rounding to that precision.
#[inline(always)]
pub fn has_length_one(centre: Row, precision: Precision) -> bool {
    let squared =
        typed!(centre.values, |values| sum_pairs(values, values, |value, _| value.wide().powi(2)));
    (squared - 1.0).abs() <= 2.0 * precision.epsilon() + 1e-13
}
