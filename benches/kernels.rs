//! The kernels on their own: `cargo bench`.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndarray::Array2;
use nube::data::Frame;
use nube::distance::{Block, Packed, SquaredByProduct, fill};
use nube::neighbors::{Aim, Index, Metric, Search, Ties};
use nube::runtime::Random;
use nube::stats::Moments;
use nube::tsne::Repulsion;
use nube::{Context, Table, Weights, kmeans};

/// Rows about fifty centres.
fn blobs(rows: usize, columns: usize) -> Array2<f32> {
    let mut random = Random::new(0);
    let centres = Array2::from_shape_simple_fn((50, columns), || 4.0 * random.uniform());
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        (centres[(row % 50, column)] + random.uniform()) as f32
    })
}

fn tile(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tile");
    for columns in [2, 8, 32, 128, 384, 1536] {
        let data = blobs(384, columns);
        let table = Table::from(data.view());
        let block = Block::<f32>::of(
            &table,
            &(0..384),
            &Frame::sampled(&table, Weights::default()).unwrap(),
        )
        .unwrap();
        let points = Packed::from_block(&block).unwrap();
        let mut out = vec![0.0; 384 * points.padded()];
        group.throughput(Throughput::Elements((384 * 384 * columns) as u64));
        group.bench_function(format!("{columns} columns"), |bencher| {
            bencher.iter(|| fill(SquaredByProduct, &block, &points, &mut out))
        });
    }
}

fn passes(criterion: &mut Criterion) {
    let (context, data, weights) =
        (Context::new(None).unwrap(), blobs(20_000, 64), Weights::default());
    let table = Table::from(data.view());
    let lloyd = kmeans::Options {
        seeding: kmeans::Seeding::Random,
        max_iter: 20,
        refine: false,
        ..kmeans::Options::new(100)
    };
    criterion.bench_function("lloyd", |bencher| {
        bencher.iter(|| kmeans::fit(&context, &table, weights, &lloyd))
    });
    criterion.bench_function("moments", |bencher| {
        bencher.iter(|| Moments::of::<f32>(&context, &table, weights))
    });
    criterion.bench_function("neighbours", |bencher| {
        let search = Search::Approximate(Aim { neighbours: 90, recall: Some(0.98), seed: 0 });
        bencher.iter(|| {
            Index::build(&context, &table, (Metric::Euclidean, Ties::Spread), search)?
                .graph(&context, &table, 90)
        })
    });
}

fn repulsion(criterion: &mut Criterion) {
    let (context, mut repulsion) = (Context::new(None).unwrap(), Repulsion::new(1.0, 0.5));
    for width in [5.0, 200.0] {
        let map: Vec<[f32; 2]> = (blobs(50_000, 2) * (width / 5.0))
            .rows()
            .into_iter()
            .map(|row| [row[0], row[1]])
            .collect();
        let mut forces = map.clone();
        criterion.bench_function(&format!("repulsion, {width} wide"), |bencher| {
            bencher.iter(|| repulsion.repel(&context, &map, &mut forces))
        });
    }
}

criterion_group!(benches, tile, passes, repulsion);
criterion_main!(benches);
