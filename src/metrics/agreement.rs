//! The counts and entropies from which every score of two labelings follows.

use super::labels::{Cell, code_count};
use crate::runtime::buffer;
use crate::{Context, Result};

/// A hypergeometric term this small, beside the mode's, ends the walk.
const NEGLIGIBLE: f64 = 1e-20;

/// A contingency table with its margins. Entropies are in nats.
pub struct Agreement<'a> {
    cells: &'a [Cell],
    /// The size of each cluster of the first labeling, and of the second.
    sizes: [Vec<u64>; 2],
    total: u64,
}

fn pairs(counts: impl Iterator<Item = u64>) -> u128 {
    counts.map(|count| u128::from(count) * u128::from(count.saturating_sub(1)) / 2).sum()
}

/// Neumaier's compensated sum: adjusted scores subtract nearly equal sums of millions of terms.
fn careful_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (total, lost) = terms.fold((0f64, 0.0), |(total, lost), term| {
        let next = total + term;
        let (large, small) = if total.abs() >= term.abs() { (total, term) } else { (term, total) };
        (next, lost + ((large - next) + small))
    });
    total + lost
}

impl<'a> Agreement<'a> {
    pub fn new(cells: &'a [Cell]) -> Result<Self> {
        let margin = |code: fn(&Cell) -> u32| -> Result<Vec<u64>> {
            let mut sizes = buffer::zeros(code_count(cells.iter().map(code)))?;
            cells.iter().for_each(|cell| sizes[code(cell) as usize] += cell.count);
            Ok(sizes)
        };
        let total = cells.iter().map(|cell| cell.count).sum();
        Ok(Self { cells, sizes: [margin(|cell| cell.first)?, margin(|cell| cell.second)?], total })
    }

    /// Unordered pairs of rows that share a label: in both labelings, in the first, in the second.
    pub fn pairs(&self) -> [u128; 3] {
        let [first, second] = self.sizes.each_ref().map(|sizes| pairs(sizes.iter().copied()));
        [pairs(self.cells.iter().map(|cell| cell.count)), first, second]
    }

    pub fn entropies(&self) -> [f64; 2] {
        let term = |&size: &u64| self.term(size as f64, size, size);
        self.sizes.each_ref().map(|sizes| careful_sum(sizes.iter().map(term)))
    }

    pub fn information(&self) -> f64 {
        let [first, second] = &self.sizes;
        let terms = self.cells.iter().map(|cell| {
            self.term(cell.count as f64, first[cell.first as usize], second[cell.second as usize])
        });
        careful_sum(terms).max(0.0)
    }

    /// What a cell adds to the mutual information.
    fn term(&self, count: f64, first: u64, second: u64) -> f64 {
        let total = self.total as f64;
        let ratio = count * total / (first as f64 * second as f64);
        if count > 0.0 { count / total * ratio.ln() } else { 0.0 }
    }

    /// Rows that have the commonest first label among those with their second label.
    pub fn majority(&self) -> Result<u64> {
        let mut largest = buffer::zeros::<u64>(self.sizes[1].len())?;
        self.cells.iter().for_each(|cell| {
            largest[cell.second as usize] = cell.count.max(largest[cell.second as usize])
        });
        Ok(largest.iter().sum())
    }

    /// The mean mutual information of labelings with these cluster sizes. Clusters of one size
    /// contribute alike, so each pair of sizes is worked out once.
    pub fn expected_information(&self, context: &Context) -> Result<f64> {
        let [first, second] = self.sizes.each_ref().map(|sizes| {
            let mut copies = std::collections::BTreeMap::new();
            for &size in sizes.iter().filter(|&&size| size > 0) {
                *copies.entry(size).or_insert(0.0) += 1.0;
            }
            copies
        });
        let rows = context.map(&first, |(&a, copies)| {
            let terms = second.iter().map(|(&b, copies)| copies * self.expected_term(a, b));
            Ok(copies * careful_sum(terms))
        })?;
        Ok(careful_sum(rows.into_iter()))
    }

    /// A cell's expected term, over its hypergeometric distribution. The chances are built outward
    /// from the mode by their ratios, and divided by their sum, so no factorial is needed.
    fn expected_term(&self, first: u64, second: u64) -> f64 {
        let (a, b, total) = (first as f64, second as f64, self.total as f64);
        let (least, most) = ((a + b - total).max(0.0), a.min(b));
        let mode = ((a + 1.0) * (b + 1.0) / (total + 2.0)).floor().clamp(least, most);
        let rise = |count: f64| {
            (a - count) * (b - count) / ((count + 1.0) * (total - a - b + count + 1.0))
        };
        let (mut mass, mut sum) = (1.0, self.term(mode, first, second));
        for (step, end) in [(1.0, most), (-1.0, least)] {
            let (mut count, mut chance) = (mode, 1.0);
            while count != end && chance > NEGLIGIBLE {
                chance *= if step > 0.0 { rise(count) } else { rise(count - 1.0).recip() };
                count += step;
                (mass, sum) = (mass + chance, sum + chance * self.term(count, first, second));
            }
        }
        sum / mass
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::labels::contingency;

    #[test]
    fn expected_information_is_the_mean_over_all_shuffles() {
        let (context, first) = (Context::serial(), [0, 0, 0, 1, 1, 2, 2]);
        let shuffles = (0u32..128).filter(|bits| bits.count_ones() == 3);
        let second = |bits: u32| [0, 1, 2, 3, 4, 5, 6].map(|row| bits >> row & 1);
        let table = |bits| contingency(&context, &first, &second(bits)).unwrap();
        let tables: Vec<_> = shuffles.map(table).collect();
        let total: f64 =
            tables.iter().map(|cells| Agreement::new(cells).unwrap().information()).sum();
        let expected = Agreement::new(&tables[0]).unwrap().expected_information(&context).unwrap();
        assert!((expected - total / tables.len() as f64).abs() < 1e-15);
    }
}
