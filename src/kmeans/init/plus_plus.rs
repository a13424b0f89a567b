//! Greedy k-means++ (Arthur and Vassilvitskii 2007).

use ndarray::{Array2, Axis};

use super::seeder::Seeder;
use crate::data::{Extent, Frame};
use crate::distance::{Block, Packed, SquaredByDifference, TILE_ROWS, fill};
use crate::kmeans::nearest::Projection;
use crate::kmeans::problem::{Problem, squared_lengths};
use crate::runtime::{Random, buffer};
use crate::simd::{sum_pairs, with_simd};
use crate::{Context, Real, Result, Table};

/// Candidates tried for each centre: as many as one tile holds.
pub const TRIALS: usize = TILE_ROWS;
const PIECE_ROWS: usize = 1024;
/// What an outlier costs at most, in units of the usual row's squared distance.
const MOST_COST: f32 = 1e30;

pub struct PlusPlus;

impl Seeder for PlusPlus {
    fn start(
        &self,
        context: &Context,
        problem: &Problem,
        clusters: usize,
        _restart: usize,
        random: &mut Random,
    ) -> Result<Array2<f64>> {
        plus_plus(context, problem, clusters, random)
    }
}

pub fn plus_plus(
    context: &Context,
    problem: &Problem,
    count: usize,
    random: &mut Random,
) -> Result<Array2<f64>> {
    problem.table.read(&plus_plus_rows(context, problem, count, TRIALS, random)?)
}

/// The rows that k-means++ picks, each the best of so many `trials`.
pub fn plus_plus_rows(
    context: &Context,
    problem: &Problem,
    count: usize,
    trials: usize,
    random: &mut Random,
) -> Result<Vec<u32>> {
    let size =
        (context.tuning.seeding_rows_per_centre * count).max(context.tuning.seeding_least_rows);
    if problem.table.rows() <= 2 * size {
        return plus_plus_on_all(context, problem, count, trials, random);
    }
    let origin = ndarray::aview1(problem.frame.origin()).insert_axis(Axis(0)).to_owned();
    let distances = problem.distances(context, &origin, |_| 0)?;
    let total = problem.weights.total(problem.table.rows());
    let sample = problem.coreset(
        context,
        size,
        &distances,
        |row| problem.weights.of(row) / total,
        random,
    )?;
    let picks = plus_plus_on_all(context, &sample.problem(problem), count, trials, random)?;
    Ok(picks.iter().map(|&pick| sample.rows[pick as usize]).collect())
}

fn plus_plus_on_all(
    context: &Context,
    problem: &Problem,
    count: usize,
    trials: usize,
    random: &mut Random,
) -> Result<Vec<u32>> {
    let rows = problem.weights.positive(0..problem.table.rows())?;
    let heaviest = rows.iter().fold(0.0, |most, &row| problem.weights.of(row as usize).max(most));
    let weights: Vec<f32> =
        rows.iter().map(|&row| (problem.weights.of(row as usize) / heaviest) as f32).collect();
    let (table, extent) = (&problem.table, Extent::of(context, &problem.table)?);
    let frame = extent.usual();
    let picks = if table.is_sparse() {
        greedy(
            context,
            &weights,
            (count, trials),
            random,
            sparse_distances(problem, &rows, frame.scale()),
        )?
    } else if !extent.suits_single() {
        greedy(
            context,
            &weights,
            (count, trials),
            random,
            dense_distances::<f64>(context, table, &rows, &frame)?,
        )?
    } else if let Some(projection) = Projection::if_worthwhile(context, table, &frame, count)? {
        let (table, plain) =
            (projection.components().into(), Frame::uniform(vec![0.0; projection.width - 1], 1.0));
        greedy(
            context,
            &weights,
            (count, trials),
            random,
            dense_distances::<f32>(context, &table, &rows, &plain)?,
        )?
    } else {
        greedy(
            context,
            &weights,
            (count, trials),
            random,
            dense_distances::<f32>(context, table, &rows, &frame)?,
        )?
    };
    Ok(picks.iter().map(|&pick| rows[pick]).collect())
}

/// Writes the squared distances from some candidates to one piece of the rows, a candidate at a
/// time, and returns the stride between candidates.
type Measure<'a> = Box<dyn Fn(usize, &mut [f32]) -> usize + Sync + 'a>;

fn dense_distances<'a, P: Real>(
    context: &Context,
    table: &'a Table,
    rows: &'a [u32],
    frame: &'a Frame,
) -> Result<impl Fn(&[usize]) -> Result<Measure<'a>>> {
    let pieces = std::sync::Arc::new(
        context.map(rows.chunks(PIECE_ROWS), |rows| Packed::<P>::from_rows(table, rows, frame))?,
    );
    Ok(move |candidates: &[usize]| -> Result<Measure<'a>> {
        let block = Block::of(
            table,
            &candidates.iter().map(|&pick| rows[pick]).collect::<Vec<_>>()[..],
            frame,
        )?;
        let pieces = pieces.clone();
        Ok(Box::new(move |piece, out| {
            let mut squares = vec![P::zero(); block.rows() * pieces[piece].padded()];
            fill(SquaredByDifference, &block, &pieces[piece], &mut squares);
            out.iter_mut().zip(squares).for_each(|(out, square)| *out = square.wide() as f32);
            pieces[piece].padded()
        }))
    })
}

fn sparse_distances<'a>(
    problem: &'a Problem,
    rows: &'a [u32],
    scale: f64,
) -> impl Fn(&[usize]) -> Result<Measure<'a>> {
    move |candidates| {
        let points =
            problem.table.read(&candidates.iter().map(|&pick| rows[pick]).collect::<Vec<_>>())?;
        let (lengths, own_scale) = (squared_lengths(problem, &points), problem.frame.scale());
        Ok(Box::new(move |piece, out| {
            let rows = rows.chunks(PIECE_ROWS).nth(piece).unwrap_or_default();
            problem.table.visit(rows, |position, row| {
                for (trial, point) in buffer::flat(&points).chunks_exact(points.ncols()).enumerate()
                {
                    let squared = row.squared_distance(point, lengths[trial], own_scale);
                    out[trial * PIECE_ROWS + position] =
                        (squared * (scale / own_scale).powi(2)) as f32;
                }
            });
            PIECE_ROWS
        }))
    }
}

/// A piece of the rows: their costs so far, and what each trial would make of them.
struct Piece<'a> {
    weights: &'a [f32],
    costs: Vec<f32>,
    trials: Vec<f32>,
    stride: usize,
    potential: f64,
}

/// Greedy k-means++: draws candidates in proportion to their cost, and keeps the one that leaves
/// least.
fn greedy<'a>(
    context: &Context,
    weights: &[f32],
    (count, trials): (usize, usize),
    random: &mut Random,
    measure_from: impl Fn(&[usize]) -> Result<Measure<'a>>,
) -> Result<Vec<usize>> {
    let new_piece = |weights| {
        let potential = <[f32]>::iter(weights).map(|&weight| f64::from(weight)).sum();
        Ok(Piece {
            weights,
            costs: weights.to_vec(),
            trials: buffer::zeros(trials * PIECE_ROWS)?,
            stride: 0,
            potential,
        })
    };
    let mut pieces = weights.chunks(PIECE_ROWS).map(new_piece).collect::<Result<Vec<_>>>()?;
    let mut picks = Vec::new();
    while picks.len() < count {
        context.report("seeding", picks.len(), count);
        let first = picks.is_empty();
        let candidates: Vec<usize> =
            (0..if first { 1 } else { trials }).map(|_| draw(&pieces, random)).collect();
        let measure = measure_from(&candidates)?;
        let potentials = context.map(pieces.iter_mut().enumerate(), |(index, piece)| {
            piece.stride = measure(index, &mut piece.trials);
            let mut potentials = vec![0.0; trials];
            with_simd!(|_| for (potential, trial) in potentials
                .iter_mut()
                .zip(piece.trials.chunks_mut(piece.stride))
                .take(candidates.len())
            {
                for ((value, weight), &cost) in
                    trial.iter_mut().zip(piece.weights).zip(&piece.costs)
                {
                    let offer = if *value < MOST_COST { *value } else { MOST_COST } * weight;
                    *value = if first || offer < cost { offer } else { cost };
                }
                *potential = sum_pairs(piece.weights, trial, |_, cost| cost.into());
            });
            Ok(potentials)
        })?;
        let total =
            |trial: usize| potentials.iter().map(|potentials| potentials[trial]).sum::<f64>();
        let best =
            (0..candidates.len()).min_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0);
        for (piece, potentials) in pieces.iter_mut().zip(&potentials) {
            piece
                .costs
                .copy_from_slice(&piece.trials[best * piece.stride..][..piece.weights.len()]);
            piece.potential = potentials[best];
        }
        picks.push(candidates[best]);
    }
    Ok(picks)
}

fn draw(pieces: &[Piece], random: &mut Random) -> usize {
    let mut rest = random.uniform() * pieces.iter().map(|piece| piece.potential).sum::<f64>();
    let mut reaches = |share: f64| {
        let reached = rest < share;
        rest -= if reached { 0.0 } else { share };
        reached
    };
    let index = pieces.iter().position(|piece| reaches(piece.potential)).unwrap_or(0);
    index * PIECE_ROWS
        + pieces[index].costs.iter().position(|&cost| reaches(cost.into())).unwrap_or(0)
}
