//! The force of all points on each: exact, or by particle-particle particle-mesh (P3M).

use super::exact::{Effect, Sources, Sum};
use super::p3m::{Bounds, CellList, Convolver, Mesh, Plan};
use crate::runtime::buffer;
use crate::simd::{Isa, Lanes, with_simd};
use crate::tsne::kernel::Kernel;
use crate::tsne::map::{Point, check_map};
use crate::{Context, Result};

/// Terms that one lane adds up at a time.
const LONGEST_SUM: usize = 256;

/// Keeps transforms and spectra from one step to the next. They change no result.
pub struct Repulsion {
    pub(crate) kernel: Kernel,
    angle: f32,
    convolver: Convolver,
}

/// The effect of a map's points anywhere.
pub struct Field<const D: usize> {
    kernel: Kernel,
    /// Every point, if any probe may have to be exact.
    all: Sources<D>,
    bulk: Option<Bulk<D>>,
}

/// The field within the bounds of a mesh.
struct Bulk<const D: usize> {
    bounds: Bounds<D>,
    mesh: Mesh<D>,
    cells: Option<CellList<D>>,
    /// The few points outside the bounds.
    strays: Sources<D>,
}

impl Repulsion {
    pub fn new(dof: f32, angle: f32) -> Self {
        Self { kernel: Kernel::new(dof), angle, convolver: Convolver::new() }
    }

    /// Writes each point's force, not yet normalised, and returns the sum of `w` over all pairs.
    pub fn repel<const D: usize>(
        &mut self,
        context: &Context,
        map: &[Point<D>],
        out: &mut [Point<D>],
    ) -> Result<f64> {
        check_map(map)?;
        let field = self.field(context, map, 1.0)?;
        let size = if field.bulk.is_some() { 128 } else { ((1 << 18) / map.len()).max(1) };
        let parts = context.map(buffer::pieces(out, size), |(rows, out)| {
            let mut total = 0.0;
            with_simd!(|simd| for (row, out) in rows.zip(out) {
                let effect = field.probe(simd, map[row], Some(row));
                (*out, total) = (effect.force, total + f64::from(effect.weight));
            });
            Ok(total)
        })?;
        Ok(parts.iter().sum::<f64>().max(1e-30))
    }

    /// A field that is planned for about `passes` probes for each point of the map. With more than
    /// one, the probes may lie anywhere, as those of new rows do.
    pub(crate) fn field<const D: usize>(
        &mut self,
        context: &Context,
        map: &[Point<D>],
        passes: f32,
    ) -> Result<Field<D>> {
        let kernel = self.kernel;
        let Some(plan) = Plan::choose(&context.tuning, map, kernel, self.angle, passes) else {
            return Ok(Field { kernel, all: Sources::new(map.iter())?, bulk: None });
        };
        let (bounds, cutoff) = (plan.bounds, plan.grid.cutoff);
        let part = |inside| {
            buffer::collect(map.iter().copied().filter(|&point| bounds.contains(point) == inside))
        };
        let (inside, strays) =
            if plan.has_strays { (part(true)?, part(false)?) } else { Default::default() };
        let inside = if plan.has_strays { &inside } else { map };
        let mesh = || Mesh::new(context, &mut self.convolver, &plan, inside);
        let cells = || (cutoff > 0.0).then(|| CellList::new(context, inside, &plan));
        let (mesh, cells) = context.join(mesh, || cells().transpose())?;
        let all = Sources::new(if plan.has_strays || passes > 1.0 { map } else { &[] }.iter())?;
        let strays = Sources::new(strays.iter())?;
        Ok(Field { kernel, all, bulk: Some(Bulk { bounds, mesh, cells, strays }) })
    }
}

impl<const D: usize> Field<D> {
    /// The effect at `point` of all the map's points but the one numbered `own`.
    #[inline(always)]
    pub fn probe<S: Isa>(&self, simd: S, point: Point<D>, own: Option<usize>) -> Effect<D> {
        // With the default kernel as a constant, the compiler drops the others from the inner
        // loops.
        let usual = Kernel::new((D - 1).max(1) as f32);
        match self.kernel == usual {
            true => self.probe_with(simd, usual, point, own),
            false => self.probe_with(simd, self.kernel, point, own),
        }
    }

    #[inline(always)]
    fn probe_with<S: Isa>(
        &self,
        simd: S,
        kernel: Kernel,
        point: Point<D>,
        own: Option<usize>,
    ) -> Effect<D> {
        let mut effect = Effect { weight: 0.0, force: [0.0; D] };
        match &self.bulk {
            Some(bulk) if bulk.bounds.contains(point) => {
                let mut sum = Sum::at(simd, point);
                effect = bulk.mesh.probe(point);
                effect.weight -= f32::from(own.is_some());
                match &bulk.cells {
                    Some(cells) => cells.add_sharp(kernel, point, &mut sum),
                    None if bulk.strays.count() == 0 => return effect,
                    None => {}
                }
                sum.add(&bulk.strays, 0..bulk.strays.count(), kernel, None);
                sum.add_to(&mut effect);
            }
            _ => {
                let (count, size) = (self.all.count(), LONGEST_SUM * Lanes::<S>::COUNT);
                for run in [0..own.unwrap_or(count), own.map_or(count, |own| own + 1)..count] {
                    // In parts, so that no float32 sum grows long enough to lose digits.
                    for start in run.clone().step_by(size) {
                        let mut sum = Sum::at(simd, point);
                        sum.add(&self.all, start..run.end.min(start + size), kernel, None);
                        sum.add_to(&mut effect);
                    }
                }
            }
        }
        effect
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cloud;
    use crate::tuning::Tuning;

    /// The relative errors of the forces and of the normaliser.
    fn errors<const D: usize>(width: f64, dof: f32, stray: f32) -> (f32, f64) {
        let data = cloud(9000, D, 12) * (width / 6.0);
        let points = data.outer_iter().map(|row| std::array::from_fn(|axis| row[axis] as f32));
        let mut map: Vec<Point<D>> = points.collect();
        map[7][0] += stray;
        assert!(Plan::choose(&Tuning::default(), &map, Kernel::new(dof), 0.5, 1.0).is_some());
        let [(exact, normaliser), (found, estimate)] = [0.0, 0.5].map(|angle| {
            let mut forces = map.clone();
            let normaliser =
                Repulsion::new(dof, angle).repel(&Context::serial(), &map, &mut forces).unwrap();
            (ndarray::Array1::from(forces.into_flattened()), normaliser)
        });
        let squared_error = (&found - &exact).pow2().sum() / exact.pow2().sum();
        (squared_error.sqrt(), (estimate / normaliser - 1.0).abs())
    }

    #[test]
    fn the_mesh_is_close_to_the_exact_sum_on_maps_of_any_width() {
        for (width, dof, stray) in [
            (1e-3, 1.0, 0.0),
            (5.0, 1.0, 0.0),
            (150.0, 1.0, 1e7),
            (60.0, 0.5, 0.0),
            (60.0, 2.0, 0.0),
        ] {
            for errors in [errors::<1>, errors::<2>, errors::<3>] {
                let (forces, normaliser) = errors(width, dof, stray);
                let is_close = forces < 0.02 && normaliser < 0.002;
                assert!(is_close, "width {width}, dof {dof}: {forces}, {normaliser}");
            }
        }
    }
}
