//! The check of a driver's passes of one length against the CPU path's, before their first use.

use std::sync::Arc;

use num_complex::{Complex32, Complex64};

use super::{Along, Io, Kind, Lines, Pass, Transfer, narrow};
use crate::Result;
use crate::backend::self_test::{agree, noise, require_once};
use crate::backend::{Backend, Buffer};
use crate::engine::Engine;
use crate::engine::fft_layout::program_name;
use crate::engine::program_set::CORE;

/// Not a multiple of those in a work-group.
const LINES: usize = 3;

impl Lines {
    /// Specialised kernels, unless they are faulty.
    pub(super) fn if_sound(mut self, engine: &Arc<Engine>) -> Result<Option<Self>> {
        let fault =
            engine.fault_of(&program_name(self.along, self.length), || self.test(engine))?;
        Ok(fault.is_none().then_some(self))
    }

    /// The general kernels, which nothing can replace.
    pub(super) fn sound(mut self, engine: &Arc<Engine>) -> Result<Self> {
        let part = format!("{CORE} {}", program_name(self.along, self.length));
        require_once(engine, &part, || self.test(engine)).map(|()| self)
    }

    fn test(&mut self, engine: &Arc<Engine>) -> Result<()> {
        let backend = Backend::OpenCl(engine.clone());
        let found = backend.finish_after(self.run_each_kind(&backend))?;
        let mut reference = Self::new(&Backend::Cpu, self.along, self.length, LINES)?;
        let what = format!("an FFT of {} points", self.length);
        let right = reference.run_each_kind(&Backend::Cpu)?;
        found.iter().zip(&right).try_for_each(|(found, right)| agree(&what, found, right, 1e-5))
    }

    /// The results of a pass for each kernel.
    fn run_each_kind(&mut self, backend: &Backend) -> Result<Vec<Vec<Complex32>>> {
        let (length, count) = (self.length, 2 * self.length * LINES);
        let value = |n| narrow(Complex64::new(noise(2 * n) - 0.5, noise(2 * n + 1) - 0.5));
        let input = Buffer::from_vec(backend, (0..2 * count).map(value).collect())?;
        let factor = |n| [noise(n), noise(n + 1), 1e-3 * noise(n + 2), 1e6].map(|it| it as f32);
        let factors = Buffer::from_vec(backend, (0..2 * count).map(factor).collect())?;
        let mut output = Buffer::zeros(backend, count)?;

        let pass = |kind, halves| Pass::new(kind, LINES, halves, [length.div_ceil(2), length]);
        let (shared, weights) = (Some(Transfer::Shared(&input)), [Some(&input); 2]);
        let factored = Some(Transfer::Factors { factors: &factors, first: 0 });
        let passes = [
            pass(Kind::Forward, 2),
            pass(Kind::Backward, 1),
            Pass { finer: Some(length + length / 4), ..pass(Kind::Backward, 2) },
            Pass { transfer: shared, weights, ..pass(Kind::Filter, 2) },
            Pass { transfer: factored, planes: 2, ..pass(Kind::Sum, 2) },
        ];
        let taken = passes.len() - usize::from(self.along == Along::Rows);
        let run = |pass| {
            output.fill_zero()?;
            self.run(pass, Io::Apart(&input, 0, &mut output, 0))?;
            output.to_vec()
        };
        passes[..taken].iter().map(run).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Config;

    /// An engine whose programs of one name take the wrong twiddles.
    fn spoilt(config: &Config, program: &str) -> Option<Arc<Engine>> {
        Engine::for_test_spoilt(config, |name, text| {
            assert!(text.contains("roots[r * k]"));
            text.replace("roots[r * k]", if name == program { "roots[k]" } else { "roots[r * k]" })
        })
    }

    #[test]
    fn faulty_specialised_kernels_give_way_to_the_general_ones() {
        let Some(engine) = spoilt(&Config::new().panel([30, 1]), "fft_rows_30") else { return };
        let mut lines = Lines::new(&Backend::OpenCl(engine.clone()), Along::Rows, 30, 1).unwrap();
        lines.test(&engine).unwrap();
        assert!(
            matches!(&engine.warnings()[..], [only] if only.contains("FFT of 30 points is off"))
        );
    }

    #[test]
    fn faulty_general_kernels_are_an_error() {
        let Some(engine) = spoilt(&Config::new(), CORE) else { return };
        let error = Lines::new(&Backend::OpenCl(engine), Along::Columns, 60, 1).unwrap_err();
        assert!(error.to_string().contains("failed its self-test: an FFT of 60 points"), "{error}");
    }
}
