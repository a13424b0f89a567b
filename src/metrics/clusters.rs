//! Labelled dense rows about their clusters' means.

use ndarray::Array2;

use super::members::{MOST_RATIO, Spread, members};
use crate::data::{Extent, Frame, Groups, each_row};
use crate::runtime::buffer;
use crate::simd::scaled_gap;
use crate::{Context, Result, Table};

pub(super) struct Clusters {
    pub members: Groups,
    pub frame: Frame,
    pub suits_single: bool,
    pub means: Array2<f64>,
    pub spreads: Vec<Spread>,
}

impl Clusters {
    pub fn new(context: &Context, table: &Table, codes: &[u32]) -> Result<Self> {
        table.check_shape()?;
        let (members, extent) =
            (members(codes, table.rows())?, Extent::of(context, table)?.within(MOST_RATIO)?);
        let frame = extent.enclosing(1.0)?;
        let (mut means, scale) =
            (buffer::matrix::<f64>(members.count(), table.columns())?, frame.scale());
        let spreads = context.map(buffer::bands(&mut means, 1), |(cluster, mean)| {
            let (rows, mut spread) = (members.of(cluster.start), Spread::default());
            // About one of its own rows, a tight cluster keeps its digits however far out it lies.
            let origin = table.read(&rows[..1])?;
            for rows in rows.chunks(table.piece_rows()) {
                context.check()?;
                each_row!(table, rows, |_, row| _ =
                    row.add_to(mean, 1.0, buffer::flat(&origin), scale));
            }
            for (mean, origin) in mean.iter_mut().zip(&origin) {
                *mean = origin + *mean / rows.len() as f64 / scale;
            }
            for rows in rows.chunks(table.piece_rows()) {
                context.check()?;
                each_row!(table, rows, |_, row| spread.add(row.squared_distance(mean, 0.0, scale)));
            }
            Ok(spread)
        })?;
        Ok(Self { members, frame, suits_single: extent.suits_single(), means, spreads })
    }

    #[inline(always)]
    pub fn mean(&self, cluster: usize) -> &[f64] {
        buffer::row(&self.means, cluster)
    }

    /// The sum of squares between the clusters.
    pub fn between(&self) -> f64 {
        let (members, scale, first) = (&self.members, self.frame.scale(), self.means.row(0));
        let mut centre = ndarray::Array1::zeros(first.len());
        for (cluster, mean) in self.means.rows().into_iter().enumerate() {
            let share = members.size(cluster) / members.order.len() as f64;
            centre.scaled_add(share, &(&mean - &first));
        }
        let centre = (centre + first).to_vec();
        (0..members.count())
            .map(|cluster| members.size(cluster) * scaled_gap(self.mean(cluster), &centre, scale))
            .sum()
    }
}
