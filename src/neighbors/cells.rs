//! An inverted file (IVF): rows are listed by k-means cell, and a query probes the nearest cells.
//!
//! A row outside the clusters has its neighbours in many more cells than a usual row does. So each
//! query then searches on, in every cell that could plausibly hold a row nearer than its last
//! neighbour.

use super::batch::Batch;
use super::graph::{Neighbours, counter};
use super::measure::HEADROOM;
use super::pack::{Pack, Points, check_room, packs};
use super::queries::Request;
use super::ranking::{RankedCells, Ranking};
use super::shell::Shell;
use crate::data::Groups;
use crate::runtime::buffer;
use crate::search::{Block, MOST_ROWS, by_locality};
use crate::simd::IntegerKernel;
use crate::{Result, kmeans};

/// About what k-means and sorting take for each row.
const SORTING_BYTES: usize = 40;

/// The Lloyd steps that place the centres, and the sampled rows for each cell that they run on.
const STEPS: usize = 2;
const SAMPLE_ROWS: usize = 28;
/// The most queries in a batch, for each column. A cell is read from memory once for a batch, so long
/// rows repay a large one.
const BATCH_PER_COLUMN: usize = 6;

/// Rows, each in the cell of its nearest centre.
pub struct Cells {
    centres: Block<f32>,
    pub labels: Vec<u32>,
    /// The rows, cell by cell.
    pub lists: Groups,
    pub shells: Vec<Shell>,
}

impl Cells {
    /// Also returns each row's distance from its centre.
    pub fn new(request: Request, count: usize, seed: u64) -> Result<(Self, Vec<f32>)> {
        let Request { context, measure, .. } = request;
        buffer::check_room(measure.table.rows() * SORTING_BYTES)?;
        let options = kmeans::Options {
            seeding: kmeans::Seeding::Random,
            max_iter: STEPS,
            refine: false,
            max_samples: Some(SAMPLE_ROWS * count),
            seed,
            ..kmeans::Options::new(count)
        };
        let (centres, mut labels) = kmeans::partition(context, &measure.table, &options)?;
        let stage = |cells: &[u32], frame| Block::of(&centres.view().into(), cells, frame);
        // Near cells get near numbers. The headroom would overflow the products of lengths here.
        let modest = measure.frame.rescaled(measure.frame.scale() / HEADROOM)?;
        let cells = by_locality(context, &stage(&buffer::collect(0..count as u32)?, &modest)?, 1)?;
        let renumbered = Groups::new(&cells, count)?.order;
        let radii = measure.table.measure_rows(
            context,
            #[inline(always)]
            |at, row| measure.exact_score(buffer::row(&centres, labels[at] as usize), row),
        )?;
        let radii =
            buffer::collect(radii.iter().map(|&score| measure.metric.length(score as f32)))?;
        let mut shells = buffer::filled(count, Shell::EMPTY)?;
        for (label, &radius) in labels.iter_mut().zip(&radii) {
            *label = renumbered[*label as usize];
            shells[*label as usize].include(radius);
        }
        let (centres, lists) = (stage(&cells, &measure.frame)?, Groups::new(&labels, count)?);
        Ok((Self { centres, labels, lists, shells }, radii))
    }

    pub fn count(&self) -> usize {
        self.lists.count()
    }

    pub fn list(&self, cell: usize) -> &[u32] {
        self.lists.of(cell)
    }
}

/// Cells laid out for a tile: in eight bits, if there is a kernel.
pub struct InvertedFile {
    pub cells: Cells,
    pub centres: Points,
    /// The rows of each cell.
    pub packs: Vec<Vec<Pack>>,
    pub kernel: Option<IntegerKernel>,
}

/// How far a query searches.
#[derive(Debug, Clone, Copy)]
pub struct Reach {
    /// The cells that it searches, unless they hold too few rows.
    pub probes: usize,
    /// How far it then searches on: see [`Shell`]. At one, it misses nothing.
    pub cosine: f32,
}

/// The first few cells that a query has visited.
#[derive(Clone, Copy, Default)]
pub struct Visits {
    cells: [u32; 23],
    count: u32,
}

impl Visits {
    fn note(&mut self, cell: usize) {
        if let Some(slot) = self.cells.get_mut(self.count as usize) {
            (*slot, self.count) = (cell as u32, self.count + 1);
        }
    }

    pub fn cells(&self) -> &[u32] {
        &self.cells[..self.count as usize]
    }
}

impl InvertedFile {
    pub fn new(request: Request, cells: Cells, kernel: Option<IntegerKernel>) -> Result<Self> {
        let (Request { context, measure, .. }, count) = (request, cells.count());
        check_room(measure, kernel)?;
        let packs =
            context.map(0..count, |cell| packs(context, measure, cells.list(cell), kernel))?;
        let centres = Points::new(&cells.centres, kernel)?;
        Ok(Self { cells, centres, packs, kernel })
    }

    pub fn in_float32(self, request: Request) -> Result<Self> {
        drop(self.packs);
        Self::new(request, self.cells, None)
    }

    /// An order of the queries in which those that probe the same cells are close.
    pub fn order_of(&self, request: Request) -> Result<Vec<u32>> {
        if request.queries.skip_self {
            return buffer::to_vec(&self.cells.lists.order);
        }
        let rows = request.queries.all()?;
        if rows.len() <= MOST_ROWS {
            return Ok(rows);
        }
        let labels =
            self.map_rows(request, &rows, MOST_ROWS, |_, cells| Ok(cells.nearest(1)[0]))?;
        Ok(Groups::new(&labels, self.cells.count())?.order)
    }

    /// Calls `each` with every listed query's position and its ranking of the cells. A thread takes
    /// `size` queries at a time.
    pub fn map_rows<O: Send>(
        &self,
        request: Request,
        rows: &[u32],
        size: usize,
        each: impl Fn(usize, &mut RankedCells) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        let scratch = || Ok((Batch::new(request, size, self.kernel)?, self.ranking(size)?));
        let pieces = rows.chunks(size).enumerate();
        let pieces =
            request.context.map_with(pieces, scratch, |(batch, ranking), (index, rows)| {
                let mut outputs = Vec::new();
                batch.begin(rows);
                ranking.for_each(batch, |position, cells| {
                    outputs.push(each(index * size + position, cells));
                    0
                });
                outputs.into_iter().collect::<Result<Vec<O>>>()
            })?;
        let mut outputs = buffer::with_capacity(rows.len())?;
        outputs.extend(pieces.into_iter().flatten());
        Ok(outputs)
    }

    fn ranking(&self, size: usize) -> Result<Ranking<'_>> {
        Ranking::new(&self.centres, self.cells.count(), size)
    }

    /// Searches for the listed queries. The neighbours of `rows[at]` go to row `place(at)`.
    pub fn search(
        &self,
        request: Request,
        reach: Reach,
        rows: &[u32],
        place: impl Fn(usize) -> usize + Sync,
    ) -> Result<Neighbours> {
        self.search_noting(request, reach, rows, place, None)
    }

    /// Gives every indexed row the neighbours that it estimates to be nearest, without measuring
    /// them. Also returns the first cells that each visited, in the order of the lists.
    pub fn search_roughly(
        &self,
        request: Request,
        reach: Reach,
    ) -> Result<(Neighbours, Vec<Visits>)> {
        let order = &self.cells.lists.order;
        let mut visits = buffer::filled(order.len(), Visits::default())?;
        let found =
            self.search_noting(request, reach, order, |at| order[at] as usize, Some(&mut visits))?;
        Ok((found, visits))
    }

    fn search_noting(
        &self,
        request: Request,
        reach: Reach,
        rows: &[u32],
        place: impl Fn(usize) -> usize + Sync,
        visits: Option<&mut [Visits]>,
    ) -> Result<Neighbours> {
        let (context, finished) = (request.context, counter(request.context, rows.len()));
        let mut neighbours = Neighbours::zeros(rows.len(), request.queries.count)?;
        let mut outputs = neighbours.outputs_in(place)?;
        let most =
            (BATCH_PER_COLUMN * request.measure.table.columns()).clamp(MOST_ROWS, 4 * MOST_ROWS);
        let size = rows.len().div_ceil(16).clamp(64, most).min(rows.len());
        let size = size.min(context.share(rows.len(), 16..=most));
        let pieces = rows.chunks(size).zip(outputs.chunks_mut(size));
        let mut visits = visits.unwrap_or_default().chunks_mut(size);
        let pieces = pieces.map(|piece| (piece, visits.next().unwrap_or_default()));
        let visitors = || buffer::filled(2 * self.cells.count(), Vec::new());
        let scratch =
            || Ok((Batch::new(request, size, self.kernel)?, self.ranking(size)?, visitors()?));
        context.map_with(
            pieces,
            scratch,
            |(batch, ranking, visitors), ((rows, outputs), visits)| {
                batch.begin(rows);
                self.plan_visits(batch, reach.probes, ranking, visitors);
                self.visit(batch, visitors, visits)?;
                self.plan_searching_on(batch, reach.cosine, ranking, visitors);
                self.visit(batch, visitors, visits)?;
                batch.finish(outputs, !visits.is_empty());
                finished(rows.len());
                Ok(())
            },
        )?;
        Ok(neighbours)
    }

    /// Scores each cell's rows against the queries listed for it, and empties the lists.
    fn visit(
        &self,
        batch: &mut Batch,
        visitors: &mut [Vec<u16>],
        visits: &mut [Visits],
    ) -> Result<()> {
        for (cell, visitors) in (0..self.cells.count()).cycle().zip(visitors) {
            if !visitors.is_empty() {
                self.packs[cell].iter().try_for_each(|pack| batch.scan(visitors, pack))?;
                for &position in &*visitors {
                    visits
                        .get_mut(usize::from(position))
                        .into_iter()
                        .for_each(|own| own.note(cell));
                }
                visitors.clear();
            }
        }
        Ok(())
    }

    /// Lists the queries for which each cell that they have not visited may hold a neighbour.
    fn plan_searching_on(
        &self,
        batch: &mut Batch,
        cosine: f32,
        ranking: &Ranking,
        visitors: &mut [Vec<u16>],
    ) {
        for position in 0..batch.staged.rows() {
            let radius = batch.radius(position);
            let farthest = Shell::farthest_centre(radius, cosine);
            ranking.for_each_unvisited(position, farthest * farthest, |cell, squared| {
                if self.cells.shells[cell].may_reach(squared.max(0.0).sqrt(), radius, cosine) {
                    visitors[cell].push(position as u16);
                }
            });
        }
    }

    /// Lists the queries that visit each cell, in two rounds. The first has each query's nearest
    /// cells, so that its shortlist's limit shuts out most of the rest.
    fn plan_visits(
        &self,
        batch: &mut Batch,
        probes: usize,
        ranking: &mut Ranking,
        visitors: &mut [Vec<u16>],
    ) {
        let (count, wanted) = (self.cells.count(), batch.request.queries.count);
        let size = |cell: u32| self.cells.list(cell as usize).len();
        ranking.for_each(batch, |position, cells| {
            let mut listed = probes;
            while listed < count
                && cells.nearest(listed).iter().map(|&cell| size(cell)).sum::<usize>() <= wanted
            {
                listed = (2 * listed).min(count);
            }
            let (mut seen, mut visited) = (0, 0);
            for &cell in cells.nearest(listed) {
                if visited >= probes && seen > wanted {
                    break;
                }
                let round = usize::from(seen > 3 * wanted);
                visitors[round * count + cell as usize].push(position as u16);
                (seen, visited) = (seen + size(cell), visited + 1);
            }
            visited
        });
    }
}
