//! The nearest two centres of rows with few columns, with one row in each lane.

use crate::linalg::Lanes;
use crate::linalg::simd::Isa;
use crate::linalg::tile::Block;

pub const MOST_COLUMNS: usize = 16;
/// Rows searched at once.
pub const BATCH: usize = 256;

/// One value of each of four centres.
pub type Quad = [f32; 4];

/// For every four centres: their squared lengths, then each column times minus two.
pub fn pack(centres: &Block<f32>, columns: usize) -> Vec<Quad> {
    let mut quads = vec![[0.0; 4]; centres.rows().div_ceil(4) * (columns + 1)];
    for (index, group) in quads.chunks_exact_mut(columns + 1).enumerate() {
        group[0] = [f32::INFINITY; 4];
        for (slot, label) in (4 * index..centres.rows()).take(4).enumerate() {
            group[0][slot] = centres.norms[label];
            group[1..]
                .iter_mut()
                .zip(centres.row(label))
                .for_each(|(quad, value)| quad[slot] = -2.0 * value);
        }
    }
    quads
}

/// The outcome for one vector of rows. Distances are squared.
#[derive(Clone, Copy)]
pub struct Ranking<S: Isa> {
    pub label: Lanes<S>,
    pub first: Lanes<S>,
    pub second: Lanes<S>,
    pub norm: Lanes<S>,
}

/// Ranks the centres for the two vectors of rows at `start` of the staged columns.
#[inline(always)]
pub fn rank<S: Isa>(
    simd: S,
    columns: &[[f32; BATCH]],
    start: usize,
    quads: &[Quad],
) -> [Ranking<S>; 2] {
    // Known lengths let the compiler unroll the commonest cases.
    match columns.len() {
        2 => rank_any(simd, &columns[..2], start, quads),
        3 => rank_any(simd, &columns[..3], start, quads),
        _ => rank_any(simd, columns, start, quads),
    }
}

#[inline(always)]
fn rank_any<S: Isa>(
    simd: S,
    columns: &[[f32; BATCH]],
    start: usize,
    quads: &[Quad],
) -> [Ranking<S>; 2] {
    let lanes = Lanes::<S>::COUNT;
    let (zero, infinity) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, f32::INFINITY));
    let mut rankings = [Ranking { label: zero, first: infinity, second: infinity, norm: zero }; 2];
    let mut label = zero;
    for group in quads.chunks_exact(columns.len() + 1) {
        let mut scores = [[zero; 2]; 4];
        for (scores, &norm) in scores.iter_mut().zip(&group[0]) {
            *scores = [zero.constant(norm); 2];
        }
        for (column, quad) in columns.iter().zip(&group[1..]) {
            let rows =
                [Lanes::load(simd, &column[start..]), Lanes::load(simd, &column[start + lanes..])];
            for (scores, &value) in scores.iter_mut().zip(quad) {
                let value = zero.constant(value);
                *scores = [rows[0].mul_add(value, scores[0]), rows[1].mul_add(value, scores[1])];
            }
        }
        for scores in scores {
            for (ranking, score) in rankings.iter_mut().zip(scores) {
                ranking.label = score.if_below(ranking.first, label, ranking.label);
                ranking.second = ranking.second.min(score.max(ranking.first));
                ranking.first = ranking.first.min(score);
            }
            label = label + 1.0;
        }
    }
    for (half, ranking) in rankings.iter_mut().enumerate() {
        for column in columns {
            let values = Lanes::load(simd, &column[start + half * lanes..]);
            ranking.norm = values.mul_add(values, ranking.norm);
        }
        ranking.first += ranking.norm;
        ranking.second += ranking.norm;
    }
    rankings
}
