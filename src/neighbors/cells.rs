//! Rows are grouped into k-means cells, and each searches only the cells nearest to it.
//!
//! How many is read off a sample whose true neighbours are known, so data without clusters get
//! the same recall as data with them, and only take longer.

use super::exact::{self, Batch, Pack, Queries};
use super::{Graph, Measure, Neighbours};
use crate::kmeans::{self, Seeding};
use crate::linalg::buffer;
use crate::linalg::tile::{Block, Packed, SquaredByProduct, fill};
use crate::runtime::Random;
use crate::{Context, Real, Result};

/// The recall asked of the sample. Its standard error is about 0.001, so 0.98 is safe.
const RECALL: f64 = 0.99;
const SAMPLE_ROWS: usize = 384;
const BATCH_ROWS: usize = 512;

struct Cells<'a> {
    centres: Packed<f32>,
    members: Vec<&'a [u32]>,
}

pub fn graph<T: Real>(
    context: &Context,
    measure: &Measure<T>,
    count: usize,
    seed: u64,
) -> Result<Graph> {
    let (table, rows) = (&measure.table, measure.table.rows());
    let cell_count = rows / (rows.isqrt() * 2 / 3).max(96);
    let options = kmeans::Options {
        seeding: Seeding::Random,
        max_iter: 6,
        refine: false,
        max_samples: Some(64 * cell_count),
        seed,
        ..kmeans::Options::new(cell_count)
    };
    let (centres, labels) = kmeans::partition(context, table, &options)?;
    let cell_of = |row: u32| labels[row as usize] as usize;
    let mut order = buffer::collect(0..rows as u32)?;
    order.sort_unstable_by_key(|&row| (cell_of(row), row));
    let mut members = vec![&[][..]; cell_count];
    order
        .chunk_by(|&a, &b| cell_of(a) == cell_of(b))
        .for_each(|cell| members[cell_of(cell[0])] = cell);
    let packs = context.map(&members, |rows| exact::packs(context, measure, rows))?;
    let centres =
        Packed::from_block(&Block::of(&centres.view().into(), &(0..cell_count), &measure.frame)?)?;
    let (cells, queries) = (Cells { centres, members }, Queries { table, skip_self: true, count });

    let sample = Random::new(seed).subset(rows, SAMPLE_ROWS);
    let truth = exact::search(context, measure, packs.iter().flatten(), &queries, &sample)?;
    let mut found_at = vec![0; cell_count];
    let ranked = cells.nearest(&Block::of(table, &sample[..], &measure.frame)?, cell_count)?;
    for (ranked, truth) in ranked.chunks(cell_count).zip(truth.indices.rows()) {
        let mut ranks = vec![0; cell_count];
        ranked.iter().enumerate().for_each(|(rank, &cell)| ranks[cell as usize] = rank);
        truth.iter().for_each(|&row| found_at[ranks[cell_of(row)]] += 1);
    }
    let (mut probes, mut found) = (0, 0);
    while (found as f64) < RECALL * truth.indices.len() as f64 {
        (probes, found) = (probes + 1, found + found_at[probes]);
    }

    let neighbours = search(context, measure, &queries, &cells, &packs, probes)?;
    // A row that ties with the last true neighbour is as good as it.
    let hits = |(&row, truth): (&u32, ndarray::ArrayView1<f32>)| {
        neighbours
            .distances
            .row(row as usize)
            .iter()
            .filter(|&&distance| distance <= truth[count - 1] * (1.0 + 1e-5))
            .count()
    };
    let recall = sample.iter().zip(truth.distances.rows()).map(hits).sum::<usize>() as f64
        / truth.indices.len() as f64;
    Ok(Graph { neighbours, order, recall })
}

impl Cells<'_> {
    /// The `count` nearest cells to each row of the block, nearest first.
    fn nearest(&self, block: &Block<f32>, count: usize) -> Result<Vec<u32>> {
        let mut scores = buffer::zeros(block.rows() * self.centres.padded())?;
        fill(SquaredByProduct, block, &self.centres, &mut scores);
        let (mut keys, mut nearest) = (Vec::new(), buffer::with_capacity(block.rows() * count)?);
        for scores in scores.chunks_exact(self.centres.padded()) {
            keys.clear();
            keys.extend(
                scores[..self.members.len()]
                    .iter()
                    .enumerate()
                    .map(|(cell, &score)| super::shortlist::key(score, cell as u32)),
            );
            keys.select_nth_unstable(count - 1);
            keys[..count].sort_unstable();
            nearest.extend(keys[..count].iter().map(|&key| key as u32));
        }
        Ok(nearest)
    }

    /// The positions in the block that visit each cell: every row's `probes` nearest cells, and
    /// further ones if those hold too few rows.
    fn visitors(&self, block: &Block<f32>, probes: usize, wanted: usize) -> Result<Vec<Vec<u32>>> {
        let size = |cells: &[u32]| {
            cells.iter().map(|&cell| self.members[cell as usize].len()).sum::<usize>()
        };
        let mut listed = probes;
        let mut nearest = self.nearest(block, listed)?;
        while nearest.chunks(listed).any(|cells| size(cells) <= wanted) {
            listed = (2 * listed).min(self.members.len());
            nearest = self.nearest(block, listed)?;
        }
        let mut visitors = vec![Vec::new(); self.members.len()];
        for (position, cells) in nearest.chunks(listed).enumerate() {
            let enough =
                (probes..listed).find(|&count| size(&cells[..count]) > wanted).unwrap_or(listed);
            cells[..enough].iter().for_each(|&cell| visitors[cell as usize].push(position as u32));
        }
        Ok(visitors)
    }
}

fn search<T: Real>(
    context: &Context,
    measure: &Measure<T>,
    queries: &Queries<T>,
    cells: &Cells,
    packs: &[Vec<Pack>],
    probes: usize,
) -> Result<Neighbours> {
    let rows = measure.table.rows();
    let (mut neighbours, finished) =
        (Neighbours::zeros(rows, queries.count)?, exact::counter(context, rows));
    let mut outputs = buffer::collect(neighbours.outputs()?.into_iter().map(Some))?;
    let batches = cells
        .members
        .iter()
        .enumerate()
        .flat_map(|(cell, rows)| rows.chunks(BATCH_ROWS).map(move |rows| (cell, rows)));
    let pieces = batches.map(|(cell, rows)| {
        (
            cell,
            rows,
            rows.iter().filter_map(|&row| outputs[row as usize].take()).collect::<Vec<_>>(),
        )
    });
    context.map_with(
        pieces,
        || Batch::new(measure, queries, BATCH_ROWS),
        |batch, (own, rows, mut outputs)| {
            batch.begin(rows);
            let visitors = cells.visitors(&batch.staged, probes, queries.count)?;
            // The likeliest cells go first, so that the shortlists' limits soon shut out the rest.
            let mut visited: Vec<usize> =
                (0..visitors.len()).filter(|&cell| !visitors[cell].is_empty()).collect();
            visited.sort_by_key(|&cell| (cell != own, std::cmp::Reverse(visitors[cell].len())));
            for (cell, pack) in
                visited.iter().flat_map(|&cell| packs[cell].iter().map(move |pack| (cell, pack)))
            {
                context.check()?;
                batch.scan(&visitors[cell], pack);
            }
            batch.finish(&mut outputs);
            finished(rows.len());
            Ok(())
        },
    )?;
    Ok(neighbours)
}
