//! The kernels on their own: `cargo bench`.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndarray::Array2;
use nube::data::Frame;
use nube::neighbors::{Aim, Index, Metric};
use nube::runtime::Random;
use nube::search::{Block, Panels, Screen};
use nube::simd::IntegerKernel;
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

/// k-means' tiles, in float32 and in eight bits. An element is a multiply-add.
fn tile(criterion: &mut Criterion) {
    let (mut group, context) = (criterion.benchmark_group("tile"), Context::serial());
    let (rows, positions): (Vec<u32>, Vec<u16>) = (0..192).map(|row| (u32::from(row), row)).unzip();
    for columns in [2, 8, 32, 128, 384, 1536] {
        let data = blobs(rows.len(), columns);
        let table = Table::from(data.view());
        let frame = Frame::sampled(&context, &table, Weights::default()).unwrap();
        let block = Block::of(&table, &rows[..], &frame).unwrap();
        group.throughput(Throughput::Elements((rows.len().pow(2) * columns) as u64));
        for (name, kernel) in [("float32", None), ("bytes", IntegerKernel::quickest())] {
            let panels = Panels::new(&context, &block, &rows, kernel).unwrap();
            let mut screen = Screen::new(&table, &frame, None, &panels, rows.len()).unwrap();
            screen.load(&rows, &positions, rows.len());
            group.bench_function(format!("{name}, {columns} columns"), |bencher| {
                bencher.iter(|| screen.score_all(&positions))
            });
        }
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
        let aim = Some(Aim { neighbours: 90, recall: 0.98, seed: 0 });
        bencher.iter(|| {
            Index::build(&context, &table, Metric::Euclidean, aim)?.graph(&context, &table, 90)
        })
    });
}

fn repulsion(criterion: &mut Criterion) {
    let (context, mut repulsion) = (Context::new(None).unwrap(), Repulsion::new(1.0, 0.5));
    for width in [5.0, 200.0] {
        let points = blobs(50_000, 2) * (width / 5.0);
        let map: Vec<[f32; 2]> = points.outer_iter().map(|row| [row[0], row[1]]).collect();
        let mut forces = map.clone();
        criterion.bench_function(&format!("repulsion, {width} wide"), |bencher| {
            bencher.iter(|| repulsion.repel(&context, &map, &mut forces))
        });
    }
}

criterion_group!(benches, tile, passes, repulsion);
criterion_main!(benches);
