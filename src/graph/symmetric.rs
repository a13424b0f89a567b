//! From edges that go one way to a [`Network`].

use ndarray::ArrayView2;

use super::network::Network;
use crate::data::unit_of;
use crate::runtime::{buffer, mix, spans};
use crate::{Context, Error, Result, Table};

/// The graph of each row's neighbours, with these weights on them. Two weights `a` and `b` of a
/// pair become `a + b - a b` if `union` is one, and `a b` if it is zero.
pub fn fuzzy_union(
    context: &Context,
    indices: ArrayView2<u32>,
    weights: ArrayView2<f32>,
    union: f32,
) -> Result<Network> {
    let (rows, count) = indices.dim();
    let forward = Network::listed(
        context,
        rows,
        |span| span.len() * count,
        |span, out| {
            let mut edges = buffer::with_capacity(count)?;
            for row in span {
                let listed = indices.row(row).into_iter().copied().zip(weights.row(row));
                edges.clear();
                edges.extend(listed.filter(|&(to, &weight)| to as usize != row && weight > 0.0));
                edges.sort_by_key(|edge| edge.0);
                edges.dedup_by_key(|edge| edge.0);
                edges.iter().for_each(|&(to, &weight)| out.push(to, weight));
                out.end_row();
            }
            Ok(())
        },
    )?;
    both_ways(context, &forward, |a, b| union * (a + b - a * b) + (1.0 - union) * (a * b))
}

/// The graph whose weights a square matrix holds, in some unit. A pair's two weights are averaged,
/// and the diagonal is ignored.
pub fn of_matrix(context: &Context, table: &Table) -> Result<Network> {
    let rows = table.rows();
    table.check_columns([rows])?;
    let unit = unit_of(check_weights(context, table)?);
    let stored = |span| {
        let mut stored = 0;
        table.visit(&span, |_, row| stored += row.stored());
        stored
    };
    let forward = Network::listed(context, rows, stored, |span, out| {
        table.visit(&span, |at, row| {
            row.for_each_stored(|to, weight| {
                if to != span.start + at && (weight * unit) as f32 > 0.0 {
                    out.push(to as u32, (weight * unit) as f32);
                }
            });
            out.end_row();
        });
        Ok(())
    })?;
    match is_symmetric(context, &forward)? {
        true => Ok(forward),
        false => both_ways(context, &forward, f32::midpoint),
    }
}

/// Checks that weights are finite and not negative, and returns the greatest.
pub fn check_weights(context: &Context, table: &Table) -> Result<f64> {
    let greatest = context.map(spans(table.rows(), table.piece_rows()), |rows| {
        table.check_rows(&rows)?;
        let (mut most, mut negative) = (0.0, None);
        table.visit(&rows, |at, row| {
            row.for_each_stored(|to, weight| {
                most = if weight > most { weight } else { most };
                if weight < 0.0 {
                    negative.get_or_insert((weight, rows.start + at, to));
                }
            })
        });
        negative.map_or(Ok(most), |(weight, from, to)| {
            Err(Error::Invalid(format!(
                "Negative values in data: the graph X has the weight {weight} from row {from} to \
                 row {to}, and affinities cannot be negative"
            )))
        })
    })?;
    Ok(greatest.into_iter().fold(0.0, f64::max))
}

/// Compares checksums of the edges that go up and of those that go down, which spares a transpose.
/// A difference goes unseen once in 2^64 times.
fn is_symmetric(context: &Context, edges: &Network) -> Result<bool> {
    let sums = context.map(spans(edges.nodes(), 4096), |span| {
        let mut sum = 0u64;
        for from in span {
            let ((ends, weights), from) = (edges.edges(from), from as u64);
            for (&to, weight) in ends.iter().zip(weights) {
                let pair = from.min(to.into()) << 32 | from.max(to.into());
                let print = mix(mix(pair) ^ u64::from(weight.to_bits()));
                sum = sum.wrapping_add(if from < to.into() { print } else { print.wrapping_neg() });
            }
        }
        Ok(sum)
    })?;
    Ok(sums.into_iter().fold(0, u64::wrapping_add) == 0)
}

/// Gives each pair of nodes `combine` of its two weights. The ends of `forward` must ascend.
fn both_ways(
    context: &Context,
    forward: &Network,
    combine: impl Fn(f32, f32) -> f32 + Sync,
) -> Result<Network> {
    let backward = forward.matrix().view().transposed(context)?;
    let ways = |node| (forward.edges(node), backward.view().row(node));
    let most =
        |span: std::ops::Range<usize>| span.map(ways).map(|(a, b)| a.0.len() + b.0.len()).sum();
    Network::listed(context, forward.nodes(), most, |span, out| {
        for (outward, inward) in span.map(ways) {
            merge(outward, inward, |to, a, b| {
                if combine(a, b) > 0.0 {
                    out.push(to, combine(a, b));
                }
            });
            out.end_row();
        }
        Ok(())
    })
}

/// Calls `each` with every column of either sorted row, and its values in both.
#[inline(always)]
pub fn merge(
    (a, a_values): (&[u32], &[f32]),
    (b, b_values): (&[u32], &[f32]),
    mut each: impl FnMut(u32, f32, f32),
) {
    let (mut i, mut j) = (0, 0);
    while i < a.len() && j < b.len() {
        let (from_a, from_b) = (a[i] <= b[j], b[j] <= a[i]);
        each(a[i].min(b[j]), a_values[i] * f32::from(from_a), b_values[j] * f32::from(from_b));
        (i, j) = (i + usize::from(from_a), j + usize::from(from_b));
    }
    a[i..].iter().zip(&a_values[i..]).for_each(|(&column, &value)| each(column, value, 0.0));
    b[j..].iter().zip(&b_values[j..]).for_each(|(&column, &value)| each(column, 0.0, value));
}
