//! The light that falls on a panel.

use ndarray::{Array2, ArrayView2};

use crate::backend::host_zeros;
use crate::values::resample::{Span, resample};
use crate::{Error, Field, Grid, Result};

/// The least share of a beam's largest amplitude that is made up for. Dividing by less would leave
/// the rest of the field next to no light.
const FAINTEST: f32 = 0.1;

/// The profile of the collimated light that falls on a panel.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Beam(Profile);

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Profile {
    #[default]
    Flat,
    Gaussian {
        waist: [f64; 2],
        center: [f64; 2],
    },
    /// Intensities of at most 1, in standard layout.
    Measured(Array2<f32>),
    /// One for each of several channels.
    Each(Vec<Beam>),
    /// Another, as far as it is within a radius of a place.
    Stopped(Box<Beam>, [f64; 2], f64),
}

impl Beam {
    /// Even light.
    pub fn flat() -> Self {
        Self::default()
    }

    /// A Gaussian beam on the axis. `waist` is the radius in x and in y, in metres, at which the
    /// intensity has fallen to 1/e².
    pub fn gaussian(waist: [f64; 2]) -> Result<Self> {
        Self::gaussian_at(waist, [0.0; 2])
    }

    /// The same with its middle at `[x, y]` on the panel.
    pub fn gaussian_at(waist: [f64; 2], center: [f64; 2]) -> Result<Self> {
        if !center.iter().all(|it| it.abs() <= 1e4) {
            return Err(Error::invalid("beam", format!("{center:?} is not a place on a panel")));
        }
        match waist.into_iter().find(|waist| !(1e-9..=1e4).contains(waist)) {
            None => Ok(Self(Profile::Gaussian { waist, center })),
            Some(bad) => Err(Error::invalid("beam", format!("{bad} m is not a beam's radius"))),
        }
    }

    /// Measured intensities, indexed `[row, col]`, in any linear unit. They are stretched to cover
    /// the panel exactly. Negative ones, which subtracting a dark frame leaves, count as 0.
    pub fn measured(intensity: ArrayView2<f64>) -> Result<Self> {
        let refuse = |reason| Error::invalid("beam", reason);
        let (height, width) = intensity.dim();
        Grid::check_size([width, height]).map_err(refuse)?;
        if let Some(((row, col), bad)) = intensity.indexed_iter().find(|it| !it.1.is_finite()) {
            return Err(refuse(format!("{bad} at row {row}, column {col} is not an intensity")));
        }
        let peak = intensity.fold(0.0, |peak, &value| value.max(peak));
        if peak == 0.0 {
            return Err(refuse("the beam is dark everywhere".into()));
        }
        let relative = |place| (intensity[place].max(0.0) / peak) as f32;
        Ok(Self(Profile::Measured(Array2::from_shape_fn((height, width), relative))))
    }

    /// A beam for each channel. An encoding that carries amplitude allows for their mean.
    pub fn by_channel(mut beams: Vec<Self>) -> Self {
        if beams.len() > 1 { Self(Profile::Each(beams)) } else { beams.pop().unwrap_or_default() }
    }

    /// What a round stop leaves of it.
    pub(crate) fn stopped(&self, center: [f64; 2], radius: f64) -> Self {
        let stopped = |beam: &Self| Self(Profile::Stopped(beam.clone().into(), center, radius));
        Self::by_channel(self.each().iter().map(stopped).collect())
    }

    /// Each channel's, or else this one.
    pub(crate) fn each(&self) -> &[Self] {
        if let Profile::Each(beams) = &self.0 { beams } else { std::slice::from_ref(self) }
    }

    #[cfg(feature = "files")]
    pub(crate) fn profile(&self) -> &Profile {
        &self.0
    }

    /// Whether it was made by [`Beam::flat`].
    pub fn is_flat(&self) -> bool {
        self.0 == Profile::Flat
    }

    /// The amplitude on each pixel, indexed `[row, col]` and in standard layout. The mean intensity
    /// is 1, so every beam brings the panel the same power. Several channels' intensities are averaged.
    pub fn amplitudes(&self, grid: Grid) -> Result<Array2<f32>> {
        let [width, height] = grid.size();
        let mut values = Array2::from_shape_vec((height, width), host_zeros(grid.pixels())?)
            .expect("one value a pixel");
        match &self.0 {
            Profile::Flat => values.fill(1.0),
            Profile::Gaussian { waist: [wx, wy], center: [x, y] } => {
                let fall = |distance: f64| (-2.0 * distance * distance).exp() as f32;
                let across: Vec<_> = (0..width).map(|col| fall((grid.x(col) - x) / wx)).collect();
                for (row, mut line) in values.outer_iter_mut().enumerate() {
                    let down = fall((grid.y(row) - y) / wy);
                    line.iter_mut().zip(&across).for_each(|(value, across)| *value = across * down);
                }
            }
            Profile::Measured(intensity) => {
                let spans = grid.size().map(|side| Span { start: 0.0, length: side as f64 });
                resample(intensity.view(), spans, values.view_mut());
            }
            Profile::Stopped(beam, [x, y], radius) => {
                let passes = |(row, col)| {
                    (grid.x(col) - x).powi(2) + (grid.y(row) - y).powi(2) <= radius * radius
                };
                let lit = beam.amplitudes(grid)?;
                values
                    .indexed_iter_mut()
                    .filter(|it| passes(it.0))
                    .for_each(|(at, it)| *it = lit[at].powi(2));
            }
            Profile::Each(beams) => {
                for beam in beams {
                    values += &beam.amplitudes(grid)?.pow2();
                }
            }
        }
        let mean = values.fold(0.0, |sum, &value| sum + f64::from(value)) / grid.pixels() as f64;
        if mean == 0.0 {
            return Err(Error::invalid("beam", "none of its light falls on a pixel"));
        }
        let gain = mean.sqrt().recip() as f32;
        values.mapv_inplace(|intensity| intensity.sqrt() * gain);
        Ok(values)
    }

    /// The amplitudes that an encoder divides by, row by row.
    pub(crate) fn divisors(&self, grid: Grid) -> Result<Vec<f32>> {
        let amplitudes = self.amplitudes(grid)?;
        let least = FAINTEST * amplitudes.fold(0.0, |peak, &amplitude| amplitude.max(peak));
        Ok(amplitudes.iter().map(|amplitude| amplitude.max(least)).collect())
    }

    /// Multiplies every channel of a field by the amplitudes.
    pub fn illuminate(&self, field: &mut Field) -> Result<()> {
        if self.is_flat() {
            return Ok(());
        }
        let grid = field.optics().grid();
        for (plane, beam) in
            field.as_mut_slice().chunks_mut(grid.pixels()).zip(self.each().iter().cycle())
        {
            let amplitudes = beam.amplitudes(grid)?;
            plane.iter_mut().zip(&amplitudes).for_each(|(value, amplitude)| *value *= amplitude);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_gaussian_falls_to_one_over_e_at_its_waist_and_keeps_the_power() {
        let grid = Grid::new([40, 31], [1e-5, 2e-5]).unwrap();
        let amplitudes = Beam::gaussian([1e-4, 2.4e-4]).unwrap().amplitudes(grid).unwrap();
        for place in [[15, 30], [15, 10], [3, 20]] {
            assert!((amplitudes[place] / amplitudes[[15, 20]] - (-1f32).exp()).abs() < 1e-6);
        }
        assert!((amplitudes.pow2().mean().unwrap() - 1.0).abs() < 1e-5);
    }

    #[test]
    fn a_measured_beam_is_stretched_over_the_panel() {
        let beam = Beam::measured(array![[400.0, 100.0], [-3.0, 0.0]].view()).unwrap();
        let amplitudes = beam.amplitudes(Grid::new([12, 8], [8e-6; 2]).unwrap()).unwrap();
        assert!((amplitudes[[0, 0]] / amplitudes[[0, 11]] - 2.0).abs() < 1e-6);
        assert_eq!(amplitudes[[7, 0]], 0.0);
    }

    #[test]
    fn impossible_beams_are_refused() {
        for bad in [0.0, -1e-3, f64::NAN, f64::INFINITY] {
            assert!(Beam::gaussian([1e-3, bad]).is_err());
            assert!(Beam::measured(array![[0.0, bad]].view()).is_err());
        }
    }
}
