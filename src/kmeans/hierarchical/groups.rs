//! The upper level: groups of rows, each of which is searched against only some of the centres.

use ndarray::{Array2, Axis};

use crate::data::Groups;
use crate::kmeans::init::random_rows;
use crate::kmeans::lloyd::Descent;
use crate::kmeans::options::Metric;
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Move;
use crate::runtime::{Random, buffer};
use crate::search::{Centres, Goal, Search};
use crate::{Result, Weights};

/// About how many centres a row sees in a pass. More shorten the search of an index, and take longer.
pub const SEEN_CENTRES: usize = 256;
/// The most rows that are copied at once in a pass.
const PIECE_ROWS: usize = 1 << 13;

pub struct RowGroups {
    /// One for each group.
    middles: Array2<f64>,
    /// Rows of no weight are in an extra group, which is never searched.
    members: Groups,
}

impl RowGroups {
    pub fn one(problem: &Problem) -> Result<Self> {
        let middle = buffer::matrix(1, problem.table.columns())?;
        Self::new(problem, middle, buffer::zeros(problem.rows())?)
    }

    /// Each row joins its nearest middle.
    pub fn around(problem: &Problem, middles: Array2<f64>) -> Result<Self> {
        let middles = problem.centres(middles)?;
        let labels = problem.labels(&middles)?;
        Self::new(problem, middles.exact, labels)
    }

    fn new(problem: &Problem, middles: Array2<f64>, mut labels: Vec<u32>) -> Result<Self> {
        let count = middles.nrows();
        for (row, label) in labels.iter_mut().enumerate() {
            *label = if problem.weights.of(row) > 0.0 { *label } else { count as u32 };
        }
        Ok(Self { members: Groups::new(&labels, count + 1)?, middles })
    }

    fn each(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.middles.nrows()).map(|group| self.members.of(group))
    }

    /// Each group's number of centres: one if it has rows, and the rest in proportion to its weight.
    fn quotas(&self, problem: &Problem, clusters: usize) -> Result<Vec<usize>> {
        let weigh = |rows: &[u32]| rows.iter().map(|&row| problem.weights.of(row as usize)).sum();
        let weights: Vec<f64> = buffer::collect(self.each().map(weigh))?;
        let spare = clusters - self.each().filter(|rows| !rows.is_empty()).count();
        let (total, mut so_far, mut given) = (weights.iter().sum::<f64>(), 0.0, 0);
        buffer::collect(weights.iter().map(|&weight| {
            so_far += weight;
            let due = (so_far / total * spare as f64).round() as usize;
            usize::from(weight > 0.0) + due - std::mem::replace(&mut given, due)
        }))
    }

    /// Takes two steps of k-means inside each group. Returns all the centres, and each row's label.
    pub fn cluster_each(
        &self,
        problem: &Problem,
        clusters: usize,
        random: &mut Random,
    ) -> Result<(Array2<f64>, Vec<u32>)> {
        let descent =
            Descent { max_iter: 1, tolerance: 0.0, least_gain: Some(0.0), accelerate: false };
        let mut centres = buffer::matrix(clusters, problem.table.columns())?;
        let (mut pieces, mut rest) = (Vec::new(), centres.view_mut());
        for (rows, quota) in self.each().zip(self.quotas(problem, clusters)?) {
            let (first, (own, others)) = (clusters - rest.nrows(), rest.split_at(Axis(0), quota));
            pieces.extend((quota > 0).then_some((rows, first as u32, own, random.seed())));
            rest = others;
        }
        let found = problem.context.map(pieces, |(rows, first, mut own, seed)| {
            let sample = problem.copied(rows)?;
            let group = &sample.recentred(problem)?;
            let start = random_rows(group, own.nrows(), &mut Random::new(seed))?;
            let (means, labels) = descent.run(group, start)?.into_means();
            own.assign(&means);
            Ok((rows, first, labels))
        })?;
        let mut labels = buffer::zeros(problem.rows())?;
        for (rows, first, within) in found {
            rows.iter().zip(within).for_each(|(&row, label)| labels[row as usize] = first + label);
        }
        Ok((centres, labels))
    }

    /// Gives each row the nearest of the centres that its group sees: those that hold any of the
    /// group's rows, and those to which the group is among the nearest few.
    pub fn assign(
        &self,
        problem: &Problem,
        centres: &Centres,
        labels: &mut [u32],
    ) -> Result<Vec<Move>> {
        let seen = self.nearby_centres(problem, centres)?;
        let pieces = self.each().zip(&seen).flat_map(|(rows, seen)| {
            let size = rows.len().div_ceil(rows.len().div_ceil(PIECE_ROWS).max(1)).max(1);
            rows.chunks(size).map(move |rows| (rows, seen))
        });
        let old = &*labels;
        let found = problem.context.map(pieces, |(rows, seen)| {
            let holders = rows.iter().map(|&row| old[row as usize]);
            let mut seen = buffer::collect(holders.chain(seen.iter().copied()))?;
            seen.sort_unstable();
            seen.dedup();
            let sample = problem.copied(rows)?;
            let group = &sample.recentred(problem)?;
            let nearest = group.labels(&Centres::new(group, centres.table().read(&seen)?)?)?;
            let step = |row: u32, to| Move { row, from: old[row as usize], to };
            let steps = rows.iter().zip(nearest).map(|(&row, at)| step(row, seen[at as usize]));
            buffer::collect(steps.filter(|step| step.from != step.to))
        })?;
        let mut moves = buffer::with_capacity(found.iter().map(Vec::len).sum())?;
        moves.extend(found.into_iter().flatten());
        moves.iter().for_each(|step| labels[step.row as usize] = step.to);
        Ok(moves)
    }

    /// For each group, the centres to which it is among the nearest few.
    fn nearby_centres(&self, problem: &Problem, centres: &Centres) -> Result<Vec<Vec<u32>>> {
        let (groups, clusters) = (self.middles.nrows(), centres.count());
        let count = (SEEN_CENTRES * groups / clusters).max(2).min(groups);
        let as_rows =
            Problem::new(problem.context, centres.table(), Weights::default(), Metric::Euclidean)?;
        let middles = Centres::new(&as_rows, buffer::copy(self.middles.view())?)?;
        let search = Search::new(&as_rows, &middles, Goal::Several, 1)?;
        let mut seen = buffer::filled(groups, Vec::new())?;
        for close in search.several(&(0..clusters), count, |_| f64::INFINITY)?.iter().flatten() {
            seen[close.label as usize].push(close.position);
        }
        Ok(seen)
    }
}
