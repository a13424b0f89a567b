//! The choice of solver, and of the precision of its products.

use super::model::{Found, Model};
use super::options::{Options, Problem, Solver};
use super::standard::Standard;
use super::{covariance, full, gram, iterative, second_pass};
use crate::data::UsedColumns;
use crate::stats::Moments;
use crate::{Context, Real, Result, Table, Weights};

/// Weights are frequencies: a row of weight three counts as three rows.
pub fn fit(context: &Context, table: &Table, weights: Weights, options: &Options) -> Result<Model> {
    fit_compact(context, table, weights, options)?.widened()
}

/// As [`fit`], but the axes may leave out a sparse table's empty columns. With hashed features,
/// writing all those zeros can take longer than the decomposition.
pub fn fit_compact(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
) -> Result<Model> {
    table.check_shape()?;
    let weight = weights.total(table.rows());
    options.check(weight, table.columns())?;
    let used = UsedColumns::of(table, |_| false)?;
    let found = used.run(context, |table| {
        let components = options.components.min(table.columns());
        let options = Options { components, ..options.clone() };
        let options = options.check(weight, table.columns())?;
        find(Problem { context, table, weights, options })
    })?;
    found.into_model(context, options.components, Some(&used))
}

fn find(problem: Problem) -> Result<Found> {
    let Problem { context, table, options, .. } = problem;
    let (rows, columns) = (table.rows(), table.columns());
    let solver = match options.solver {
        Solver::Auto => quickest(table, options.components),
        named => named,
    };
    let work = rows as f64 * table.row_size() as f64 * rows.min(columns) as f64;
    let is_large = work >= context.tuning.single_products_least_work;
    if table.is_single() && is_large && !table.is_sparse() && solver != Solver::Full {
        let found = solve::<f32>(problem, solver)?;
        if found.resolved_in_single()? {
            return Ok(found);
        }
    }
    let mut found = solve::<f64>(problem, solver)?;
    second_pass::on_table(problem, &mut found)?;
    Ok(found)
}

/// The decomposition of the rows that the moments describe.
pub fn fit_moments(context: &Context, moments: &Moments, options: &Options) -> Result<Model> {
    moments.check()?;
    let options = options.check(moments.weight, moments.means.len())?;
    let standard = Standard::of_moments(moments, options)?;
    let found = covariance::decompose::<f64>(context, moments, standard, options)?;
    found.into_model(context, options.components, None)
}

fn solve<P: Real>(problem: Problem, solver: Solver) -> Result<Found> {
    match solver {
        Solver::Gram => gram::solve::<P>(problem),
        Solver::Iterative => iterative::solve::<P>(problem),
        Solver::Covariance => covariance::solve::<P>(problem),
        Solver::Full => full::solve(problem),
        Solver::Auto => unreachable!("`find` has chosen one"),
    }
}

/// Compares the solvers' multiply-adds, each weighted by how fast its kind runs.
fn quickest(table: &Table, components: usize) -> Solver {
    let (rows, columns, wanted) = (table.rows() as f64, table.columns() as f64, components as f64);
    let sparse = table.is_sparse();
    let is_tall = rows >= columns || sparse;
    let (direct, side) = if is_tall { (Solver::Covariance, columns) } else { (Solver::Gram, rows) };
    let vectors = 160.0 + 5.0 * wanted;
    let direct_cost = rows * columns * side / 2.0 + side * side * (8.0 * vectors).min(10.0 * side);
    let per_value = if sparse { 20.0 } else { 3.0 };
    let iterative_cost =
        vectors * (per_value * rows * table.row_size() as f64 + 16.0 * columns * vectors);
    if iterative_cost < direct_cost { Solver::Iterative } else { direct }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Thinned, cloud, largest_gap, tuned};

    #[test]
    fn float32_products_agree_with_the_full_solver() {
        let context = tuned(2, |tuning| tuning.single_products_least_work = 0.0);
        for (rows, columns) in [(300, 40), (25, 90)] {
            let data = cloud(rows, columns, 6).mapv(|value| value as f32 + 100.0);
            let (table, weights) = (Table::from(data.view()), Weights::default());
            let options = |solver| Options { solver, ..Options::new(4) };
            let full = fit(&context, &table, weights, &options(Solver::Full)).unwrap();
            for solver in [Solver::Covariance, Solver::Gram, Solver::Iterative] {
                let options = options(solver);
                let valid = options.check(rows as f64, columns).unwrap();
                let problem = Problem { context: &context, table: &table, weights, options: valid };
                let single = solve::<f32>(problem, solver).unwrap();
                assert!(single.resolved_in_single().unwrap());
                let model = fit(&context, &table, weights, &options).unwrap();
                assert_eq!(model.axes, single.into_model(&context, 4, None).unwrap().axes);
                assert!(largest_gap(&full.axes, &model.axes) < 1e-4);
            }
        }
    }

    #[test]
    fn sparse_rows_give_the_dense_model() {
        let data = Thinned::new(&cloud(200, 30, 5), 2.5);
        let run = |table, solver| {
            let options = Options { solver, ..Options::new(3) };
            fit(&Context::serial(), &table, Weights::default(), &options).unwrap().axes
        };
        let dense = run(data.dense.view().into(), Solver::Full);
        for solver in [Solver::Covariance, Solver::Iterative, Solver::Full] {
            assert!(largest_gap(&dense, &run(data.sparse(), solver)) < 1e-7);
        }
    }

    #[test]
    fn every_solver_gives_the_same_model() {
        for (rows, columns) in [(300, 40), (25, 90)] {
            let data = cloud(rows, columns, 6) + 1e6;
            let run = |solver| {
                let options = Options { solver, scale: true, ..Options::new(4) };
                fit(&Context::serial(), &data.view().into(), Weights::default(), &options).unwrap()
            };
            let full = run(Solver::Full);
            for other in [Solver::Covariance, Solver::Gram, Solver::Iterative].map(run) {
                assert!(largest_gap(&full.axes, &other.axes) < 1e-7);
                let mut pairs = full.deviations.iter().zip(&other.deviations);
                assert!(pairs.all(|(a, b)| (a / b - 1.0).abs() < 1e-10));
            }
        }
    }
}
