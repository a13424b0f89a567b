//! An inverted file (IVF): rows are listed by k-means cell, and each probes the cells nearest it.
//!
//! How many is read off a sample whose true neighbours are known, so data without clusters get
//! the same recall as data with them, and only take longer.

use ndarray::ArrayView1;

use super::batch::{Batch, Pack, packs};
use super::exact::brute_force;
use super::graph::{Graph, Neighbours, counter};
use super::measure::Measure;
use super::queries::Queries;
use crate::data::{scatter_to, sort_key, sorted_places};
use crate::distance::{Block, Packed, SquaredByProduct, fill};
use crate::kmeans;
use crate::runtime::{Random, buffer};
use crate::{Context, Result}; // keep

/// The recall asked of the sample. Its standard error is about 0.001, so 0.98 is safe.
const RECALL: f64 = 0.99;
const SAMPLE_ROWS: usize = 384;
const BATCH_ROWS: usize = 512;

pub struct InvertedFile {
    centres: Packed<f32>,
    labels: Vec<u32>,
    /// The rows, cell by cell.
    order: Vec<u32>,
    starts: Vec<u32>,
    pub packs: Vec<Pack>,
    /// Where each cell's packs start, and the last end.
    pack_starts: Vec<usize>,
    seed: u64,
}

impl InvertedFile {
    pub fn build(context: &Context, measure: &Measure, seed: u64) -> Result<Self> {
        let rows = measure.table.rows();
        let cells = (rows / (rows.isqrt() * 2 / 3).max(96)).max(1);
        let options = kmeans::Options {
            seeding: kmeans::Seeding::Random,
            max_iter: 6,
            refine: false,
            max_samples: Some(64 * cells),
            seed,
            ..kmeans::Options::new(cells)
        };
        let (centres, labels) = kmeans::partition(context, &measure.table, &options)?;
        let (places, starts) = sorted_places(&labels, cells)?;
        let mut order = buffer::zeros(rows)?;
        scatter_to(&mut order, &places, &buffer::collect(0..rows as u32)?);
        let lists = context.map(starts.windows(2), |ends| {
            packs(context, measure, &order[ends[0] as usize..ends[1] as usize])
        })?;
        let mut pack_starts = vec![0];
        lists
            .iter()
            .for_each(|list| pack_starts.push(pack_starts[pack_starts.len() - 1] + list.len()));
        let centres = Block::of(&centres.view().into(), &(0..cells), &measure.frame)?;
        Ok(Self {
            centres: Packed::from_block(&centres)?,
            labels,
            order,
            starts,
            packs: lists.into_iter().flatten().collect(),
            pack_starts,
            seed,
        })
    }

    pub fn graph(&self, context: &Context, measure: &Measure, queries: &Queries) -> Result<Graph> {
        let sample = Random::new(self.seed).subset(measure.table.rows(), SAMPLE_ROWS);
        let truth = brute_force(context, measure, &self.packs, queries, &sample)?;
        let probes =
            self.probes_for(&Block::of(&measure.table, &sample[..], &measure.frame)?, &truth)?;
        let neighbours = self.probe(context, measure, queries, probes)?;
        // A row that ties with the last true neighbour is as good as it.
        let hits = |(&row, truth): (&u32, ArrayView1<f32>)| {
            let limit = truth[queries.count - 1] * (1.0 + 1e-5);
            neighbours.distances.row(row as usize).iter().filter(|&&found| found <= limit).count()
        };
        let recall = sample.iter().zip(truth.distances.rows()).map(hits).sum::<usize>() as f64
            / truth.indices.len() as f64;
        Ok(Graph { neighbours, order: buffer::collect(self.order.iter().copied())?, recall })
    }

    fn cells(&self) -> usize {
        self.starts.len() - 1
    }

    fn list(&self, cell: usize) -> &[u32] {
        &self.order[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }

    /// How many cells the sample's rows must probe to find enough of their true neighbours.
    fn probes_for(&self, sample: &Block<f32>, truth: &Neighbours) -> Result<usize> {
        let (cells, mut found_at) = (self.cells(), vec![0; self.cells()]);
        for (ranked, truth) in self.nearest(sample, cells)?.chunks(cells).zip(truth.indices.rows())
        {
            let mut ranks = vec![0; cells];
            ranked.iter().enumerate().for_each(|(rank, &cell)| ranks[cell as usize] = rank);
            truth.iter().for_each(|&row| found_at[ranks[self.labels[row as usize] as usize]] += 1);
        }
        let (mut probes, mut found) = (0, 0);
        while (found as f64) < RECALL * truth.indices.len() as f64 {
            (probes, found) = (probes + 1, found + found_at[probes]);
        }
        Ok(probes)
    }

    /// The `count` nearest cells to each row of the block, nearest first.
    fn nearest(&self, block: &Block<f32>, count: usize) -> Result<Vec<u32>> {
        let mut scores = buffer::zeros(block.rows() * self.centres.padded())?;
        fill(SquaredByProduct, block, &self.centres, &mut scores);
        let (mut keys, mut nearest) = (Vec::new(), buffer::with_capacity(block.rows() * count)?);
        for scores in scores.chunks_exact(self.centres.padded()) {
            keys.clear();
            keys.extend(
                scores[..self.cells()]
                    .iter()
                    .enumerate()
                    .map(|(cell, &score)| sort_key(score, cell as u32)),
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
        let size =
            |cells: &[u32]| cells.iter().map(|&cell| self.list(cell as usize).len()).sum::<usize>();
        let mut listed = probes;
        let mut nearest = self.nearest(block, listed)?;
        while nearest.chunks(listed).any(|cells| size(cells) <= wanted) {
            listed = (2 * listed).min(self.cells());
            nearest = self.nearest(block, listed)?;
        }
        let mut visitors = vec![Vec::new(); self.cells()];
        for (position, cells) in nearest.chunks(listed).enumerate() {
            let enough =
                (probes..listed).find(|&count| size(&cells[..count]) > wanted).unwrap_or(listed);
            cells[..enough].iter().for_each(|&cell| visitors[cell as usize].push(position as u32));
        }
        Ok(visitors)
    }

    fn probe(
        &self,
        context: &Context,
        measure: &Measure,
        queries: &Queries,
        probes: usize,
    ) -> Result<Neighbours> {
        let rows = measure.table.rows();
        let (mut neighbours, finished) =
            (Neighbours::zeros(rows, queries.count)?, counter(context, rows));
        let mut outputs = buffer::collect(neighbours.outputs()?.into_iter().map(Some))?;
        let batches = (0..self.cells())
            .flat_map(|cell| self.list(cell).chunks(BATCH_ROWS).map(move |rows| (cell, rows)));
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
                let visitors = self.visitors(&batch.staged, probes, queries.count)?;
                // The likeliest cells go first, so that the shortlists' limits soon shut out the rest.
                let mut visited: Vec<usize> =
                    (0..visitors.len()).filter(|&cell| !visitors[cell].is_empty()).collect();
                visited.sort_by_key(|&cell| (cell != own, std::cmp::Reverse(visitors[cell].len())));
                for cell in visited {
                    for pack in &self.packs[self.pack_starts[cell]..self.pack_starts[cell + 1]] {
                        context.check()?;
                        batch.scan(&visitors[cell], pack);
                    }
                }
                batch.finish(&mut outputs);
                finished(rows.len());
                Ok(())
            },
        )?;
        Ok(neighbours)
    }
}
