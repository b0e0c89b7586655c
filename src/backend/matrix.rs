//! The product of two dense complex matrices.

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2};
use num_complex::Complex32;
use rayon::prelude::*;

use super::{Backend, Buffer};
use crate::Result;
use crate::engine::{Kernel, Tuning, WorkSize};

/// The most complex products in one launch: a few milliseconds of a large GPU.
const LAUNCH: usize = 1 << 33;

#[derive(Debug)]
pub(crate) struct MatrixProduct {
    /// The kernel, and the items in its groups.
    device: Option<(Kernel<'static>, usize)>,
}

impl MatrixProduct {
    pub(crate) fn new(backend: &Backend) -> Result<Self> {
        let device = match backend {
            Backend::Cpu => None,
            Backend::OpenCl(engine) => {
                Some((engine.kernel("multiply_matrices")?, Tuning::of(engine.device()).group))
            }
        };
        Ok(Self { device })
    }

    /// Sets `product`, of `rows` × `cols`, to `left`, of `rows` × `inner`, times `right`. Each is
    /// stored row by row, from the index that comes with its buffer.
    pub(crate) fn run(
        &mut self,
        [rows, inner, cols]: [usize; 3],
        left: (&Buffer<Complex32>, usize),
        right: (&Buffer<Complex32>, usize),
        product: (&mut Buffer<Complex32>, usize),
    ) -> Result<()> {
        let Some((kernel, group)) = &mut self.device else {
            let left = &left.0.host()[left.1..][..rows * inner];
            let product = &mut product.0.host_mut()[product.1..][..rows * cols];
            multiply(left, &right.0.host()[right.1..][..inner * cols], product, [inner, cols]);
            return Ok(());
        };
        assert!(left.1 + rows * inner <= left.0.device().len());
        assert!(right.1 + inner * cols <= right.0.device().len());
        assert!(product.1 + rows * cols <= product.0.device().len());
        let tile = *group / 4;
        let band = (LAUNCH / (inner * cols)).max(1).next_multiple_of(tile);
        for first in (0..rows).step_by(band) {
            let rows = band.min(rows - first);
            let items = [cols.div_ceil(64) * *group, rows.div_ceil(tile)];
            kernel.bind(WorkSize::new(items).local([*group, 1]))?.set_all((
                left.0.device(),
                (left.1 + first * inner) as u64,
                right.0.device(),
                right.1 as u64,
                product.0.device(),
                (product.1 + first * cols) as u64,
                [rows as u32, cols as u32, inner as u32, 0],
            ))?;
            // SAFETY: the kernel stays within the shape, which the buffers were seen to hold.
            unsafe { kernel.submit()? };
        }
        Ok(())
    }
}

/// Each thread takes a band of the rows.
fn multiply(
    left: &[Complex32],
    right: &[Complex32],
    product: &mut [Complex32],
    [inner, cols]: [usize; 2],
) {
    let band = (left.len() / inner).div_ceil(rayon::current_num_threads());
    let right = ArrayView2::from_shape([inner, cols], right).expect("whole rows");
    let bands = left.par_chunks(band * inner).zip(product.par_chunks_mut(band * cols));
    bands.for_each(|(left, product)| {
        let rows = left.len() / inner;
        let left = ArrayView2::from_shape([rows, inner], left).expect("whole rows");
        let mut product = ArrayViewMut2::from_shape([rows, cols], product).expect("whole rows");
        general_mat_mul(Complex32::ONE, &left, &right, Complex32::ZERO, &mut product);
    });
}
