//! The Rust types that have an exact twin in OpenCL C.

use num_complex::Complex32;

pub(super) mod sealed {
    /// Keeps a public trait from being implemented outside this crate.
    #[allow(unreachable_pub)]
    pub trait Sealed {}
}

/// A type that can be a kernel's scalar argument, or fill a [`Buffer`](super::Buffer): the integers
/// up to 64 bits, `f32`, `f64`, arrays of 2, 4, 8 or 16 of those, and [`Complex32`] as `float2`.
pub trait Element: bytemuck::Pod + Send + Sync + sealed::Sealed {
    /// The type's name in OpenCL C.
    const NAME: &'static str;
}

/// Bytes in the largest element, `double16`.
pub(super) const LARGEST: usize = 128;

macro_rules! element {
    ($type:ty, $name:expr) => {
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const NAME: &'static str = $name;
        }
    };
}

macro_rules! scalars_and_vectors {
    ($($type:ty: $name:literal),*) => {$(
        element!($type, $name);
        element!([$type; 2], concat!($name, 2));
        element!([$type; 4], concat!($name, 4));
        element!([$type; 8], concat!($name, 8));
        element!([$type; 16], concat!($name, 16));
    )*};
}

scalars_and_vectors! {
    i8: "char", u8: "uchar", i16: "short", u16: "ushort", i32: "int", u32: "uint",
    i64: "long", u64: "ulong", f32: "float", f64: "double"
}
element!(Complex32, "float2");
