//! PCA, k-means and a silhouette from Rust alone: `cargo run --release --example cluster`.

use ndarray::Array2;
use nube::metrics::{Distance, silhouettes};
use nube::runtime::Random;
use nube::{Context, Table, Weights, kmeans, pca};

fn main() -> nube::Result<()> {
    // Three noisy groups, each raised along a column of its own.
    let mut random = Random::new(0);
    let data = Array2::from_shape_fn((3000, 20), |(row, column)| {
        random.uniform() + if row % 3 == column { 3.0 } else { 0.0 }
    });
    let (context, table) = (Context::new(None)?, Table::from(data.view()));

    let model = pca::fit(&context, &table, Weights::default(), &pca::Options::new(2))?;
    let scores: Array2<f64> = pca::project(&context, &table, &model.means, model.axes.view())?;
    let scores = Table::from(scores.view());
    let fit = kmeans::fit(&context, &scores, Weights::default(), &kmeans::Options::new(3))?;
    let widths = silhouettes(&context, &scores, &fit.labels, Distance::Euclidean)?;

    println!("deviations {:.2?}", model.deviations);
    println!("centres\n{:.2}", fit.centres);
    println!("silhouette {:.2}", widths.iter().sum::<f64>() / widths.len() as f64);
    Ok(())
}
