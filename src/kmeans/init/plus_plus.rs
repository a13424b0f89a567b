//! Where the centres start.

use ndarray::Array2;

use super::centres::squared_lengths;
use super::projection::Projection;
use super::space::Space;
use super::{Options, Seeding, spectral};
use crate::linalg::simd::with_simd;
use crate::linalg::tile::{Block, Packed, SquaredByDifference, TILE_ROWS, fill};
use crate::linalg::{Extent, Frame, buffer};
use crate::runtime::Random;
use crate::{Context, Real, Result, Table};

/// Candidates tried for each centre: as many as one tile holds.
const TRIALS: usize = TILE_ROWS;
/// k-means++ makes a pass for each centre, so on large tables it runs on a sample.
const SAMPLE_PER_CENTRE: usize = 32;
const LEAST_SAMPLE: usize = 3000;
const PIECE_ROWS: usize = 1024;
/// What an outlier costs at most, in units of the usual row's squared distance.
const MOST_COST: f32 = 1e30;

pub fn start<T: Real>(
    context: &Context,
    space: &Space<T>,
    options: &Options,
    restart: usize,
    random: &mut Random,
) -> Result<Array2<f64>> {
    match &options.seeding {
        Seeding::Given(starts) => buffer::copy(starts[restart % starts.len()].view()),
        Seeding::Random => random_rows(context, space, options.clusters, random),
        Seeding::PlusPlus => plus_plus(context, space, options.clusters, random),
        Seeding::Spectral => spectral::start(context, space, options.clusters, random),
    }
}

/// Draws without replacement, by giving each row an exponential waiting time (Efraimidis and
/// Spirakis).
fn random_rows<T: Real>(
    context: &Context,
    space: &Space<T>,
    count: usize,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let mut rows = random.subset(space.table.rows(), count);
    if !space.weights.are_uniform() {
        let wait =
            |row: u32| (-(1.0 - random.uniform()).ln() / space.weights.of(row as usize), row);
        let mut waits =
            buffer::collect(space.weights.positive(0..space.table.rows())?.into_iter().map(wait))?;
        if waits.len() > count {
            waits.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
        }
        rows = waits.iter().map(|&(_, row)| row).cycle().take(count).collect();
    }
    let centres = space.table.read(&rows)?;
    if centres.iter().all(|value| value.is_finite()) {
        Ok(centres)
    } else {
        Err(space.table.blame(context, "the centres"))
    }
}

pub fn plus_plus<T: Real>(
    context: &Context,
    space: &Space<T>,
    count: usize,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let size = (SAMPLE_PER_CENTRE * count).max(LEAST_SAMPLE);
    if space.table.rows() <= 2 * size {
        return plus_plus_on_all(context, space, count, random);
    }
    let origin = ndarray::aview1(space.frame.origin()).insert_axis(ndarray::Axis(0)).to_owned();
    let distances = space.distances(context, &origin, |_| 0)?;
    let total = space.weights.total(space.table.rows());
    let sample = space.importance_sample(
        context,
        size,
        &distances,
        |row| space.weights.of(row) / total,
        random,
    )?;
    plus_plus_on_all(context, &sample.space(space), count, random)
}

fn plus_plus_on_all<T: Real>(
    context: &Context,
    space: &Space<T>,
    count: usize,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let rows = space.weights.positive(0..space.table.rows())?;
    let heaviest = rows.iter().fold(0.0, |most, &row| space.weights.of(row as usize).max(most));
    let weights: Vec<f32> =
        rows.iter().map(|&row| (space.weights.of(row as usize) / heaviest) as f32).collect();
    let (table, extent) = (&space.table, Extent::of(context, &space.table)?);
    let frame = extent.usual();
    let picks = if table.sparse().is_some() {
        greedy(context, &weights, count, random, sparse_distances(space, &rows, frame.scale()))?
    } else if !extent.suits_single() {
        greedy(
            context,
            &weights,
            count,
            random,
            dense_distances::<f64, T>(context, table, &rows, &frame)?,
        )?
    } else if let Some(projection) = Projection::if_worthwhile(context, table, &frame, count)? {
        let (table, plain) =
            (projection.components().into(), Frame::uniform(vec![0.0; projection.width - 1], 1.0));
        greedy(
            context,
            &weights,
            count,
            random,
            dense_distances::<f32, f32>(context, &table, &rows, &plain)?,
        )?
    } else {
        greedy(
            context,
            &weights,
            count,
            random,
            dense_distances::<f32, T>(context, table, &rows, &frame)?,
        )?
    };
    space.table.read(&picks.iter().map(|&pick| rows[pick]).collect::<Vec<_>>())
}

/// Writes the squared distances from some candidates to one piece of the rows, a candidate at a
/// time, and returns the stride between candidates.
type Measure<'a> = Box<dyn Fn(usize, &mut [f32]) -> usize + Sync + 'a>;

fn dense_distances<'a, P: Real, T: Real>(
    context: &Context,
    table: &'a Table<T>,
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

fn sparse_distances<'a, T: Real>(
    space: &'a Space<T>,
    rows: &'a [u32],
    scale: f64,
) -> impl Fn(&[usize]) -> Result<Measure<'a>> {
    move |candidates| {
        let points =
            space.table.read(&candidates.iter().map(|&pick| rows[pick]).collect::<Vec<_>>())?;
        let (lengths, own_scale) = (squared_lengths(space, &points), space.frame.scale());
        Ok(Box::new(move |piece, out| {
            let rows = rows.chunks(PIECE_ROWS).nth(piece).unwrap_or_default();
            space.table.visit(rows, |position, row| {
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
    count: usize,
    random: &mut Random,
    measure_from: impl Fn(&[usize]) -> Result<Measure<'a>>,
) -> Result<Vec<usize>> {
    let new_piece = |weights| {
        let potential = <[f32]>::iter(weights).map(|&weight| f64::from(weight)).sum();
        Ok(Piece {
            weights,
            costs: weights.to_vec(),
            trials: buffer::zeros(TRIALS * PIECE_ROWS)?,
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
            (0..if first { 1 } else { TRIALS }).map(|_| draw(&pieces, random)).collect();
        let measure = measure_from(&candidates)?;
        let potentials = context.map(pieces.iter_mut().enumerate(), |(index, piece)| {
            piece.stride = measure(index, &mut piece.trials);
            let mut potentials = [0.0; TRIALS];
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
                *potential =
                    crate::linalg::vector::sum_pairs(piece.weights, trial, |_, cost| cost.into());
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
