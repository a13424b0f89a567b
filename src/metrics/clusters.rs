//! The means of a dense table's clusters, and each cluster's spread about its mean.

use ndarray::Array2;

use super::members::{MOST_RATIO, Spread, members};
use crate::data::{Extent, Frame, Groups, each_row};
use crate::runtime::buffer;
use crate::simd::scaled_gap;
use crate::{Context, Result, Table};

pub(super) struct Clusters<'a> {
    pub table: &'a Table<'a>,
    pub codes: &'a [u32],
    pub members: Groups,
    pub frame: Frame,
    pub suits_single: bool,
    pub means: Array2<f64>,
    pub spreads: Vec<Spread>,
}

impl<'a> Clusters<'a> {
    pub fn new(context: &Context, table: &'a Table, codes: &'a [u32]) -> Result<Self> {
        table.check_shape()?;
        let members = members(codes, table.rows())?;
        let extent = Extent::of(context, table)?.within(MOST_RATIO)?;
        let frame = extent.enclosing(1.0)?;
        let mut means = buffer::matrix::<f64>(members.count(), table.columns())?;
        let scale = frame.scale();
        let spreads = context.map(buffer::bands(&mut means, 1), |(cluster, mean)| {
            let (rows, mut spread) = (members.of(cluster.start), Spread::default());
            // Offsets from one of its own rows keep a tight cluster accurate, however far out it
            // is.
            let origin = table.read(&rows[..1])?;
            for rows in rows.chunks(table.piece_rows()) {
                context.check()?;
                let origin = buffer::flat(&origin);
                each_row!(table, rows, |_, row| _ = row.add_to(mean, 1.0, origin, scale));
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
        Ok(Self {
            table,
            codes,
            members,
            frame,
            suits_single: extent.suits_single(),
            means,
            spreads,
        })
    }

    #[inline(always)]
    pub fn mean(&self, cluster: usize) -> &[f64] {
        buffer::row(&self.means, cluster)
    }

    /// The sum of squares between the clusters.
    pub fn between(&self) -> Result<f64> {
        let (members, scale, first) = (&self.members, self.frame.scale(), self.mean(0));
        let mut centre = buffer::zeros::<f64>(first.len())?;
        for cluster in 0..members.count() {
            let share = members.size(cluster) / members.order.len() as f64;
            for ((centre, mean), first) in centre.iter_mut().zip(self.mean(cluster)).zip(first) {
                *centre += share * (mean - first);
            }
        }
        centre.iter_mut().zip(first).for_each(|(centre, first)| *centre += first);
        let square = |at| members.size(at) * scaled_gap(self.mean(at), &centre, scale);
        Ok((0..members.count()).map(square).sum())
    }
}
