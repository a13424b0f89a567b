//! Finds rows' nearest centres, exactly, by whichever route the centres are laid out for.

use super::centres::Centres;
use super::layout::Layout;
use super::plan::Work;
use super::row_lanes::Ranker;
use super::source::Source;
use super::sparse::SparseSearch;
use super::split::Split;
use super::tie_break::{Found, Nearest, TieBreaker};
use super::tiled::Tiled;
use crate::data::RowList;
use crate::runtime::{buffer, spans};
use crate::simd::{lane_count, with_simd};
use crate::tuning::Route;
use crate::{Context, Result};

/// A piece of parallel work has at least this many rows, and this many multiply-adds.
const LEAST_ROWS: usize = 64;
const LEAST_WORK: usize = 1 << 22;
/// Rows of so many columns are not sorted by label, and so lose little in small pieces.
const LONG_ROW: usize = 32;

/// One thread's buffers.
pub enum Search<'a> {
    RowLanes(Ranker<'a>),
    Tiled(Box<Tiled<'a>>),
    Sparse(SparseSearch<'a>),
    /// Centres split into clumps, with a search for each part.
    Split(TieBreaker<'a>, &'a Split<'a, Layout<'a>>, Vec<Self>),
    Unscreened(TieBreaker<'a>),
}

/// A row, by its position in a list, and its exact squared distance to a centre.
#[derive(Clone, Copy)]
pub struct Close {
    pub position: u32,
    pub label: u32,
    pub squared: f64,
}

impl<'a> Search<'a> {
    pub fn new(
        context: &Context,
        source: &'a Source<'a>,
        centres: &'a Centres,
        layout: &'a Layout,
    ) -> Result<Self> {
        let tie_breaker = TieBreaker { source, centres };
        Ok(match layout {
            Layout::RowLanes(lanes) => Self::RowLanes(Ranker::new(tie_breaker, lanes)?),
            Layout::Tiled(tiles) => {
                let capacity = tiles.block_rows(1.0).min(source.table.rows());
                Self::Tiled(Box::new(Tiled::new(context, source, centres, tiles, capacity)?))
            }
            Layout::Sparse(by_column) => Self::Sparse(SparseSearch::new(tie_breaker, by_column)?),
            Layout::Split(split) => {
                let searches = split.parts.iter().map(|part| {
                    Self::new(
                        context,
                        part.source.as_ref().unwrap_or(source),
                        &part.centres,
                        &part.layout,
                    )
                });
                Self::Split(tie_breaker, split, searches.collect::<Result<_>>()?)
            }
            Layout::Unscreened => Self::Unscreened(tie_breaker),
        })
    }

    /// Searches one piece's rows, which must ascend.
    pub fn nearest(&mut self, rows: &[u32]) -> Result<Found> {
        let mut found = Found::with_room(rows.len())?;
        match self {
            Self::RowLanes(ranker) => ranker.nearest(rows, &mut found)?,
            Self::Tiled(tiled) => tiled.nearest(rows, &mut found)?,
            Self::Sparse(sparse) => sparse.nearest(rows, &mut found)?,
            Self::Split(tie_breaker, split, searches) => {
                split.nearest(*tie_breaker, rows, &mut found, |part, rows| {
                    searches[part].nearest(rows)
                })?
            }
            Self::Unscreened(tie_breaker) => {
                for (at, &row) in rows.iter().enumerate() {
                    found.set(at, tie_breaker.among_all(row)?);
                }
            }
        }
        Ok(found)
    }

    /// The centres that are nearer to each row than its limit, a squared distance.
    pub fn within(
        &mut self,
        source: &Source,
        centres: &Centres,
        rows: &[u32],
        limits: &[f64],
    ) -> Result<Vec<Close>> {
        let (rough, mut pairs) =
            (limits.iter().map(|&limit| (limit as f32).next_up()).collect::<Vec<_>>(), Vec::new());
        match self {
            Self::Tiled(tiled) => tiled.within(rows, &rough, &mut pairs)?,
            Self::Sparse(sparse) => sparse.within(rows, &rough, &mut pairs),
            _ => (0..rows.len() as u32)
                .for_each(|at| pairs.extend((0..centres.count() as u32).map(|label| (at, label)))),
        }
        let (listed, mut close): (Vec<u32>, _) =
            (pairs.iter().map(|pair| rows[pair.0 as usize]).collect(), Vec::new());
        with_simd!(|_| source.table.visit(
            &listed[..],
            #[inline(always)]
            |at, row| {
                let (position, label) = pairs[at];
                let squared = centres.distance(row, label as usize);
                if squared < limits[position as usize] {
                    close.push(Close { position, label, squared });
                }
            }
        ));
        Ok(close)
    }
}

fn row_work(source: &Source, clusters: usize) -> usize {
    (source.table.row_size() + 32) * (clusters + 64)
}

/// How many of `rows` make one piece of parallel work. A piece aims at under a millisecond, and is
/// capped at a fraction of a second, so that an interrupt is noticed.
pub fn piece_rows(
    context: &Context,
    source: &Source,
    clusters: usize,
    layout: &Layout,
    rows: usize,
) -> usize {
    let work = row_work(source, clusters);
    let (ideal, multiple) = match layout {
        // A piece needs enough rows of each label to fill the SIMD lanes. On this route the bounds
        // do not depend on where pieces are cut, so the cut may follow the number of threads.
        Layout::RowLanes(_) => {
            let ideal = (192 * clusters).max(8192);
            let is_long = source.table.columns() >= LONG_ROW && context.width() > 2;
            // A piece's last batches are partly empty, so each thread gets at most two pieces.
            let each = rows.div_ceil(context.width());
            let share = if each > 4 * LEAST_ROWS { each.div_ceil(2) } else { each };
            (if is_long { ideal.min(share) } else { ideal }, context.width())
        }
        _ => (((1 << 25) / work).clamp(512, 4096), 4),
    };
    let unit =
        if matches!(layout, Layout::RowLanes(_)) { 2 * lane_count::<f32>() } else { LEAST_ROWS };
    let most = ((1 << if matches!(layout, Layout::Unscreened) { 28 } else { 32 }) / work).max(1);
    let pieces = rows.div_ceil(ideal.min(most).max(1)).next_multiple_of(multiple);
    rows.div_ceil(pieces.max(1)).next_multiple_of(unit).min(most.max(1)).max(1)
}

/// As [`piece_rows`], and fewer if the threads are many. That can change bounds, but no label.
pub fn shared_rows(
    context: &Context,
    source: &Source,
    clusters: usize,
    layout: &Layout,
    rows: usize,
) -> usize {
    let most = piece_rows(context, source, clusters, layout, rows);
    match layout {
        Layout::RowLanes(_) => most,
        _ => context.share(rows, 1..=most).next_multiple_of(LEAST_ROWS).min(most),
    }
}

/// `pick` of the nearest centre and the [slack](Found::slacks) of each listed row, and the work.
/// The bounds are the same on any number of threads.
pub fn nearest<O: bytemuck::Pod + Send>(
    context: &Context,
    (source, route): (&Source, Route),
    centres: &Centres,
    rows: &(impl RowList + Sync + ?Sized),
    pick: impl Fn(Nearest, f32) -> O + Sync,
) -> Result<(Vec<O>, Work)> {
    let layout = Layout::new(context, source, centres, route, None)?;
    let most = piece_rows(context, source, centres.count(), &layout, rows.count());
    let size = match layout {
        Layout::RowLanes(_) => most,
        // Short lists are cut finely, to give many threads a piece each.
        _ => (LEAST_WORK / row_work(source, centres.count()))
            .max(rows.count().div_ceil(128))
            .next_multiple_of(LEAST_ROWS)
            .min(most),
    };
    search_rows(context, source, (centres, &layout), (rows, size), pick)
}

pub fn labels_in(context: &Context, source: &Source, centres: &Centres) -> Result<Vec<u32>> {
    let (rows, layout) =
        (source.table.rows(), Layout::new(context, source, centres, source.route, None)?);
    let size = shared_rows(context, source, centres.count(), &layout, rows);
    let label = |found: Nearest, _| found.label;
    Ok(search_rows(context, source, (centres, &layout), (&(0..rows), size), label)?.0)
}

fn search_rows<O: bytemuck::Pod + Send>(
    context: &Context,
    source: &Source,
    (centres, layout): (&Centres, &Layout),
    (rows, size): (&(impl RowList + Sync + ?Sized), usize),
    pick: impl Fn(Nearest, f32) -> O + Sync,
) -> Result<(Vec<O>, Work)> {
    let (mut outputs, mut total) = (buffer::zeros(rows.count())?, Work::default());
    let works = context.map_with(
        spans(rows.count(), size).zip(outputs.chunks_mut(size)),
        || Search::new(context, source, centres, layout),
        |search, (span, outputs)| {
            let found = search.nearest(&span.map(|at| rows.at(at) as u32).collect::<Vec<_>>())?;
            for (at, output) in outputs.iter_mut().enumerate() {
                *output = pick(found.get(at), found.slacks.get(at).copied().unwrap_or(0.0));
            }
            Ok(found.work)
        },
    )?;
    works.into_iter().for_each(|work| total += work);
    Ok((outputs, total))
}
