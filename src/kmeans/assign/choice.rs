//! The assigner for a problem's route.

use super::assigner::Assigner;
use super::brute::Brute;
use super::hamerly::Hamerly;
use super::yinyang::Yinyang;
use crate::Result;
use crate::kmeans::problem::Problem;
use crate::search::{Centres, Goal, Layout, Search};

/// Plans for about `passes` steps from these centres. Without `bounds`, every distance is scored at
/// every step.
pub fn assigner<'a>(
    problem: &'a Problem,
    centres: &Centres,
    bounds: bool,
    passes: usize,
) -> Result<Box<dyn Assigner + 'a>> {
    let Search { plan, layout, .. } = Search::new(problem, centres, Goal::Nearest, passes)?;
    Ok(match layout {
        _ if !bounds => Box::new(Brute(problem, plan)),
        Layout::Tiled(tiles) => Box::new(Yinyang::new(problem, plan, &tiles.staged)?),
        _ => Box::new(Hamerly::new(problem, plan, centres.count())?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::Table;
    use crate::kmeans::sums::UNLABELLED;
    use crate::runtime::Random;
    use crate::simd::scaled_gap;
    use crate::testing::{Thinned, cloud, hostile, tuned};
    use crate::tuning::Route;
    use ndarray::{Array2, ArrayView1, Axis, s};

    fn plain_labels(data: &Array2<f64>, centres: &Array2<f64>) -> Vec<u32> {
        let nearest = |row: ArrayView1<f64>| {
            let (row, centres) = (row.to_slice().unwrap(), centres.as_slice().unwrap());
            let squares = centres.chunks(row.len()).map(|centre| scaled_gap(row, centre, 1.0));
            squares.zip(0..).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
        };
        data.rows().into_iter().map(nearest).collect()
    }

    /// Follows centres that jump, creep and rest, and checks every label at every step.
    fn follow(
        context: &Context,
        data: &Array2<f64>,
        table: Table,
        clusters: usize,
        bounds: bool,
        passes: usize,
    ) {
        let problem = Problem::plain(context, table);
        let mut centres =
            Centres::new(&problem, data.slice(s![..clusters, ..]).to_owned()).unwrap();
        let mut assigner = assigner(&problem, &centres, bounds, passes).unwrap();
        let (mut labels, mut random) = (vec![UNLABELLED; data.nrows()], Random::new(0));
        for pace in [0.3, 0.02, 0.0, 0.002, 0.05, 0.002, 0.0] {
            let mut replayed = labels.clone();
            let moves = assigner.assign(&centres, &mut labels).unwrap();
            moves.concat().iter().for_each(|step| replayed[step.row as usize] = step.to);
            assert!(labels == replayed && labels == plain_labels(data, &centres.exact));
            let mut moved = centres.exact.clone();
            for (label, mut centre) in moved.rows_mut().into_iter().enumerate() {
                let row = labels.iter().rposition(|&own| own as usize == label).unwrap_or(0);
                centre += &((&data.row(row) - &centre) * pace * random.below(3) as f64);
            }
            let shifts =
                (&moved - &centres.exact).pow2().sum_axis(Axis(1)).sqrt() * problem.frame.scale();
            assigner.centres_moved(&shifts.to_vec());
            centres = Centres::new(&problem, moved).unwrap();
            let row = random.below(labels.len());
            labels[row] = 0;
            assigner.forget(row);
        }
    }

    #[test]
    fn every_route_and_assigner_gives_the_plain_labels_on_hostile_data() {
        let shapes = [(1300, 2, 24), (700, 19, 7), (900, 33, 150), (330, 130, 70), (200, 5, 1)];
        for (kind, (rows, columns, clusters)) in shapes.into_iter().cycle().take(40).enumerate() {
            let data = hostile(rows, columns, kind);
            for &route in Goal::Nearest.routes() {
                let context = tuned(3, |tuning| {
                    (tuning.route, tuning.splitting_cost) = (Some(route), [0.0, 1e9][kind / 8 % 2]);
                    (tuning.sorting_cost, tuning.listing_cost) = ([0.0, 1e9][kind / 20], 0.0);
                    tuning.centre_pair_cost = 0.0;
                    tuning.bound_cost = [-1e9, 0.0, 30.0][kind % 3];
                    tuning.group_cost = [0.0, 100.0, 1e4][kind % 3];
                });
                follow(&context, &data, data.view().into(), clusters, true, 1 + kind % 2);
                follow(&context, &data, data.view().into(), clusters, false, 2 - kind % 2);
            }
        }
    }

    #[test]
    fn centres_in_nested_clumps_give_the_plain_labels() {
        let (mut data, context) = (cloud(1500, 12, 5), &Context::new(Some(3)).unwrap());
        for (at, mut row) in data.rows_mut().into_iter().enumerate() {
            row[at % 5] += [0.0, 1e4, 1e9, 1e9, 30.0][at % 5];
            row[7] += if at % 5 == 2 { 1e4 * (at % 2) as f64 } else { 0.0 };
        }
        let problem = Problem::plain(context, data.view());
        let centres = Centres::new(&problem, data.slice(s![..90, ..]).to_owned()).unwrap();
        let search = Search::new(&problem, &centres, Goal::Nearest, 1).unwrap();
        assert!(matches!(search.layout, Layout::Split(_)));
        for (clusters, bounds) in [(90, true), (90, false), (14, true)] {
            follow(context, &data, data.view().into(), clusters, bounds, 2);
        }
    }

    #[test]
    fn centres_too_many_for_their_scores_to_be_stored_give_the_plain_labels() {
        let data = hostile(4500, 4, 3) + cloud(4500, 4, 1);
        for route in [Route::Tiled, Route::Screened] {
            let context =
                tuned(2, |tuning| (tuning.route, tuning.listing_cost) = (Some(route), 0.0));
            follow(&context, &data, data.view().into(), 4200, true, 2);
        }
    }

    #[test]
    fn integers_give_way_to_float32_where_they_cannot_tell_the_centres_apart() {
        let (context, mut data) = (&Context::serial(), cloud(3000, 200, 3000));
        let route = |data: &Array2<f64>| {
            let problem = &Problem::plain(context, data.view());
            let centres = Centres::new(problem, data.slice(s![..600, ..]).to_owned()).unwrap();
            Search::new(problem, &centres, Goal::Nearest, 20).unwrap().plan.route
        };
        let plain = route(&data);
        data.slice_mut(s![..;2, ..]).mapv_inplace(|value| value + 12.0);
        assert_eq!(route(&data), Route::Tiled);
        let kernel = crate::simd::IntegerKernel::quickest();
        assert_eq!(plain.in_integers(), kernel.is_some_and(|kernel| kernel.format().cost < 4.0));
    }

    #[test]
    fn sparse_rows_get_the_plain_labels() {
        let data = Thinned::new(&cloud(600, 40, 9), 3.0);
        for bounds in [true, false] {
            follow(&Context::new(Some(2)).unwrap(), &data.dense, data.sparse(), 37, bounds, 1);
        }
    }
}
