//! The best clustering of one column.
//!
//! Sorted, its clusters are intervals. Charging a price for each cluster gives a shortest-path
//! problem that is solved in `n log n`; the price is then moved until exactly `k` clusters are
//! best (Grønlund et al. 2017).

use std::collections::VecDeque;

use ndarray::Array2;

use super::options::Metric;
use super::problem::Problem;
use crate::runtime::buffer;
use crate::{Context, Result};

/// An error below this share of the total sum of squares is lost in the rounding of running sums.
const RESOLUTION: f64 = 1e-11;

/// Running weights, sums and sums of squares of the distinct values in ascending order.
struct Line(Vec<[f64; 3]>);

/// Interval ends from zero to the number of distinct values.
type Cuts = Vec<usize>;

/// The optimal centres, unless the table is not one Euclidean column or its detail is too fine.
pub fn optimum(problem: &Problem, clusters: usize) -> Result<Option<Array2<f64>>> {
    if problem.table.columns() != 1 || problem.metric != Metric::Euclidean {
        return Ok(None);
    }
    problem.table.check_finite(problem.context)?;
    let rows = problem.counted_rows()?;
    let values = problem.table.read(&rows)?;
    let weights = rows.iter().map(|&row| problem.weights.of(row as usize));
    let mut points = buffer::collect(values.iter().copied().zip(weights))?;
    let points = problem.context.abandonable(move || {
        points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Ok(points)
    })?;
    let (origin, scale) = (problem.frame.origin()[0], problem.frame.scale());
    let mut line = Line(buffer::with_capacity(points.len() + 1)?);
    let (mut running, mut lost) = ([0.0; 3], [0.0; 3]);
    line.0.push(running);
    for copies in points.chunk_by(|a, b| a.0 == b.0) {
        let value = (copies[0].0 - origin) * scale;
        let weight = copies.iter().map(|copy| copy.1).sum::<f64>();
        // Kahan's summation, so that the rounding does not grow with the number of values.
        let terms = [weight, weight * value, weight * value * value];
        for ((total, lost), term) in running.iter_mut().zip(&mut lost).zip(terms) {
            let next = *total + (term + *lost);
            (*lost, *total) = ((term + *lost) - (next - *total), next);
        }
        line.0.push(running);
    }
    let distinct = line.0.len() - 1;
    if distinct <= clusters || !running[2].is_finite() {
        return Ok(None);
    }
    let cuts = line.best_cuts(problem.context, clusters)?;
    let mut centres = buffer::matrix::<f64>(clusters, 1)?;
    for label in 0..clusters {
        let (low, high) = (line.0[cuts[label]], line.0[cuts[label + 1]]);
        centres[(label, 0)] = origin + (high[1] - low[1]) / (high[0] - low[0]) / scale;
    }
    let is_resolved = line.error(&cuts) > RESOLUTION * running[2];
    Ok((is_resolved && centres.iter().all(|centre| centre.is_finite())).then_some(centres))
}

impl Line {
    #[inline]
    fn cost(&self, from: usize, to: usize) -> f64 {
        let (low, high) = (self.0[from], self.0[to]);
        (high[2] - low[2]) - (high[1] - low[1]).powi(2) / (high[0] - low[0]).max(f64::MIN_POSITIVE)
    }

    fn error(&self, cuts: &[usize]) -> f64 {
        cuts.windows(2).map(|ends| self.cost(ends[0], ends[1])).sum()
    }

    fn best_cuts(&self, context: &Context, clusters: usize) -> Result<Cuts> {
        let last = self.0.len() - 1;
        let (mut few, mut many) = (vec![0, last], buffer::collect(0..=last)?);
        // For smooth data the error falls as 1 / k², which makes a good guess at the price.
        let mut guess = Some(2.0 * self.error(&few) / (clusters as f64).powi(3));
        while few.len() <= clusters {
            // At this price the two are equally good, so anything between them is better.
            let tie = (self.error(&few) - self.error(&many)) / (many.len() - few.len()) as f64;
            let price = guess.unwrap_or(tie);
            let cuts = self.cheapest(context, price)?;
            let between = few.len() < cuts.len() && cuts.len() < many.len();
            if !between && guess.is_none() {
                return Ok(splice(&few, &many, clusters));
            }
            guess = between.then(|| price * ((cuts.len() - 1) as f64 / clusters as f64).powi(3));
            if between {
                let side = if cuts.len() <= clusters + 1 { &mut few } else { &mut many };
                *side = cuts;
            }
        }
        Ok(few)
    }

    /// The cuts of least error plus `price` for each cluster (Hirschberg and Larmore 1987).
    fn cheapest(&self, context: &Context, price: f64) -> Result<Cuts> {
        let last = self.0.len() - 1;
        let mut best = buffer::zeros::<f64>(last + 1)?;
        let mut previous = buffer::zeros::<usize>(last + 1)?;
        // Each start of a final interval, with the first end for which it is the best.
        let mut starts = VecDeque::from([(0, 1)]);
        for end in 1..=last {
            if end % 4096 == 0 {
                context.check()?;
            }
            while starts.get(1).is_some_and(|&(_, from)| from <= end) {
                starts.pop_front();
            }
            previous[end] = starts[0].0;
            best[end] = best[previous[end]] + self.cost(previous[end], end) + price;
            let beats = |rival: usize, at: usize| {
                best[end] + self.cost(end, at) < best[rival] + self.cost(rival, at)
            };
            while starts.len() > 1 && starts.back().is_some_and(|&(rival, from)| beats(rival, from))
            {
                starts.pop_back();
            }
            let (rival, from) = starts[starts.len() - 1];
            // The crossover is usually just after the last one, so gallop before bisecting.
            let (mut low, mut step) = (from.max(end + 1), 1);
            while low + step <= last && !beats(rival, low + step - 1) {
                (low, step) = (low + step, 2 * step);
            }
            let mut high = (low + step).min(last + 1);
            while low < high {
                let middle = low.midpoint(high);
                (low, high) = if beats(rival, middle) { (low, middle) } else { (middle + 1, high) };
            }
            if low <= last {
                starts.push_back((end, low));
            }
        }
        let ends = std::iter::successors(Some(last), |&end| (end > 0).then(|| previous[end]));
        let mut cuts = buffer::collect(ends.take(last + 1))?;
        cuts.reverse();
        Ok(cuts)
    }
}

/// Joins two solutions that tie at one price into one with `clusters` intervals, which ties too:
/// the path follows `many` until one of its intervals lies inside one of `few`, and crosses there.
fn splice(few: &[usize], many: &[usize], clusters: usize) -> Cuts {
    let extra = clusters + 1 - few.len();
    let at =
        (0..few.len() - 1).find(|&at| many[at + extra + 1] <= few[at + 1]).unwrap_or(few.len() - 2);
    [&many[..=at + extra], &few[at + 1..]].concat()
}
