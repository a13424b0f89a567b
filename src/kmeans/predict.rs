//! What a fitted model says of new rows: their labels, costs and distances.

use ndarray::Array2;

use super::predictor::Predictor;
use super::problem::{Problem, directed_weights};
use super::solution::Solution;
use super::sums::Sums;
use crate::data::{RowList, each_row};
use crate::error::ensure;
use crate::runtime::buffer;
use crate::search::{Block, Centres, FEW_ROWS, Goal, Packed, Search, SquaredByProduct, fill};
use crate::{Real, Result, Weights};

/// Centres ranked in one piece, over all its rows.
const PIECE_RANKS: usize = 1 << 15;

/// What one block of rows contributes to a step of Lloyd's iteration.
pub struct Totals {
    /// The mean of the rows nearest each centre, or the centre itself if there are none.
    pub means: Array2<f64>,
    pub weights: Vec<f64>,
    pub inertia: f64,
}

impl Predictor<'_> {
    /// Each row's nearest centre. The lowest label wins a tie.
    pub fn labels(self) -> Result<Vec<u32>> {
        if let Some(few) = self.few_rows()?
            && let Some(labels) =
                (0..self.table.rows()).map(|row| few.label(row)).collect::<Result<_>>()?
        {
            return Ok(labels);
        }
        self.with_problem(Weights::default(), |problem, centres, _| problem.labels(&centres))
    }

    /// Each row's nearest centre and its cost there: the squared distance, or one minus the cosine.
    pub fn costs(self) -> Result<(Vec<u32>, Vec<f64>)> {
        self.with_problem(Weights::default(), |problem, centres, _| {
            let found = Solution::labelled(problem, centres, 0)?;
            Ok((found.partition.labels, problem.in_own_units(found.distances)))
        })
    }

    pub fn totals(self, weights: Option<&[f64]>) -> Result<Totals> {
        let weights = Weights::new(weights, self.table.rows())?;
        self.with_problem(weights, |problem, centres, used| {
            let Solution { mut partition, distances, .. } =
                Solution::labelled(problem, centres, 0)?;
            let directed = directed_weights(&problem.table, weights, self.metric)?;
            let counted = problem.reweighted(directed.as_deref().map_or(weights, Weights::trusted));
            let sums = Sums::of(&counted, &partition.labels, self.centres.rows())?;
            sums.write_means(problem, &mut partition.centres);
            let mut means = used.widen_rows(&partition.centres)?;
            for label in (0..means.nrows()).filter(|&label| sums.tallies[label].rows == 0) {
                means.row_mut(label).assign(&self.centres.read(&[label as u32])?.row(0));
            }
            Ok(Totals { means, weights: sums.weights()?, inertia: problem.inertia(distances)? })
        })
    }

    /// Every row's distance to every centre: Euclidean, or one minus the cosine.
    pub fn distances<T: Real>(self) -> Result<Array2<T>> {
        self.with_problem(Weights::default(), |problem, centres, _| {
            all_distances(problem, &centres)
        })
    }

    /// The distances to each row's `count` nearest centres, and their labels, nearest first. The
    /// lowest label wins a tie.
    pub fn nearest<T: Real>(self, count: usize) -> Result<(Array2<T>, Array2<i32>)> {
        let (few, rows, all) = (self.few_rows()?, self.table.rows(), self.centres.rows());
        ensure!(
            (1..=all).contains(&count),
            "n must be between 1 and the {all} centres; got {count}"
        );
        let mut distances = buffer::matrix::<T>(rows, count)?;
        let mut labels = buffer::matrix(rows, count)?;
        let distance = |squared, scale| T::of(self.metric.distance(squared, scale));
        if let Some(few) = few
            && let Some(found) =
                (0..rows).map(|row| few.nearest(row, count)).collect::<Result<Option<Vec<_>>>>()?
        {
            let found = found.iter().flat_map(|found| &found[..count]);
            for ((out, label), found) in distances.iter_mut().zip(&mut labels).zip(found) {
                (*out, *label) = (distance(found.0, few.scale), found.1 as i32);
            }
        } else {
            self.with_problem(Weights::default(), |problem, centres, _| {
                let search = Search::new(problem, &centres, Goal::Several, 1)?;
                let size = search.piece_rows(rows).min(PIECE_RANKS.div_ceil(count));
                let pieces =
                    buffer::bands(&mut distances, size).zip(buffer::bands(&mut labels, size));
                search.map(pieces, |worker, ((span, distances), (_, labels))| {
                    let limits = vec![f64::INFINITY; span.len()];
                    let found = worker.several(&(0..rows).listed(span), count, &limits)?;
                    for ((out, label), close) in distances.iter_mut().zip(labels).zip(found) {
                        *out = distance(close.squared, problem.frame.scale());
                        *label = close.label as i32;
                    }
                    Ok(())
                })
            })?;
        }
        self.table.check_result(self.context, buffer::flat(&distances), "the distances")?;
        Ok((distances, labels))
    }
}

fn all_distances<T: Real>(problem: &Problem, exact: &Centres) -> Result<Array2<T>> {
    let (table, (count, columns)) = (&problem.table, exact.exact.dim());
    let tiled = !table.is_sparse() && table.rows() > FEW_ROWS && exact.undirected.is_empty();
    let pack = || Packed::<f64>::from_rows(&exact.table(), &(0..count), &problem.frame);
    let packed = tiled.then(pack).transpose()?;
    let stride = packed.as_ref().map_or(count, Packed::padded);
    // Below this share of a row's squared length, the product form has lost digits that `T` holds.
    let cancelled = if T::IS_SINGLE { 1e-6 } else { 1e-2 };
    let size = Block::<f64>::cached_rows(columns).min(table.rows());
    let (context, mut out) = (problem.context, buffer::matrix::<T>(table.rows(), count)?);
    let scratch =
        || Ok((Block::new(if tiled { size } else { 0 }, columns)?, buffer::zeros(size * stride)?));
    context.map_with(buffer::bands(&mut out, size), scratch, |(block, squares), (rows, out)| {
        if let Some(packed) = &packed {
            block.stage(table, &rows, &problem.frame);
            fill(SquaredByProduct, block, packed, squares);
        }
        each_row!(table, &rows, |position, row| {
            let norm = block.norms.get(position).filter(|_| row.factor != 0.0);
            let least = norm.map_or(f64::INFINITY, |norm| cancelled * norm);
            let outs = out[position * count..][..count].iter_mut();
            for (label, (out, &squared)) in outs.zip(&squares[position * stride..]).enumerate() {
                let squared = if squared > least { squared } else { exact.distance(row, label) };
                *out = T::of(problem.metric.distance(squared, problem.frame.scale()));
            }
        });
        table.check_result(context, out, "the distances")
    })?;
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kmeans::Metric;
    use crate::simd::scaled_gap;
    use crate::testing::{hostile, tuned};
    use ndarray::s;

    #[test]
    fn a_few_rows_get_the_labels_that_they_get_in_a_batch() {
        for (kind, metric) in
            (0..8).flat_map(|kind| [(kind, Metric::Euclidean), (kind, Metric::Cosine)])
        {
            let mut data = hostile(130, 21, kind);
            data.row_mut(100).fill(0.0);
            let rows = data.slice(s![60.., ..]);
            let mut centres = data.slice(s![..70, ..]).to_owned();
            for mut centre in centres.rows_mut().into_iter().filter(|_| metric == Metric::Cosine) {
                centre /= centre.dot(&centre).sqrt();
            }
            let [streamed, batched] = [70, 0].map(|most| {
                let context = tuned(2, |tuning| tuning.streamed_rows = most);
                let (rows, centres) = (rows.into(), centres.view().into());
                Predictor::new(&context, &rows, &centres, metric).unwrap().labels().unwrap()
            });
            assert_eq!(streamed, batched);
        }
    }

    #[test]
    fn every_route_ranks_hostile_data_as_float64_does() {
        for (kind, count) in (0..24).zip([1, 3, 70].into_iter().cycle()) {
            let data = hostile(130, 21, kind);
            let (rows, centres) = (data.slice(s![60.., ..]), data.slice(s![..70, ..]));
            let tables = (rows.into(), centres.into());
            for (streamed, route) in [(70, 0), (0, 0), (0, 1)] {
                let context = tuned(2, |tuning| {
                    (tuning.streamed_rows, tuning.route) =
                        (streamed, Some(Goal::Several.routes()[route]))
                });
                let predictor = Predictor::new(&context, &tables.0, &tables.1, Metric::Euclidean);
                let labels = predictor.unwrap().nearest::<f64>(count).unwrap().1;
                for (row, labels) in rows.rows().into_iter().zip(labels.rows()) {
                    let gap = |label: i32| {
                        scaled_gap(&row.to_vec(), &centres.row(label as usize).to_vec(), 1.0)
                    };
                    let mut expected: Vec<i32> = (0..70).collect();
                    expected.sort_by(|&a, &b| gap(a).total_cmp(&gap(b)));
                    assert_eq!(labels.to_vec(), expected[..count]);
                }
            }
        }
    }
}
