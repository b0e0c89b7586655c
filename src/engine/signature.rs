//! What the driver tells of a kernel: its arguments and its work-groups.

use std::fmt;

use ocl::ffi;

use super::DeviceInfo;
use super::status::query;
use crate::Result;

/// Where a kernel's argument lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressSpace {
    /// Device memory: a buffer or an image.
    Global,
    /// Device memory that the kernel cannot write.
    Constant,
    /// Memory shared by one work-group.
    Local,
    /// A value passed by copy.
    Private,
}

/// One argument of a kernel. It displays as it is declared, such as `global float2* field`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ArgInfo {
    name: String,
    type_name: String,
    address_space: AddressSpace,
    is_const: bool,
}

impl ArgInfo {
    fn of(kernel: &ocl::core::Kernel, index: u32) -> Result<Self> {
        let ask =
            |key| query!("describe an argument", clGetKernelArgInfo(kernel.as_ptr(), index, key));
        let address_space = match ask(ffi::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?.value() {
            ffi::CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
            ffi::CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
            ffi::CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
            _ => AddressSpace::Private,
        };
        let qualifiers: u64 = ask(ffi::CL_KERNEL_ARG_TYPE_QUALIFIER)?.value();
        Ok(Self {
            name: as_written(&ask(ffi::CL_KERNEL_ARG_NAME)?.text()).into(),
            type_name: canonical(&ask(ffi::CL_KERNEL_ARG_TYPE_NAME)?.text()),
            address_space,
            is_const: address_space == AddressSpace::Constant
                || qualifiers & ffi::CL_KERNEL_ARG_TYPE_CONST != 0,
        })
    }

    /// The name in the source.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type without its qualifiers, spelt the same on every driver: `uint`, `float2*`,
    /// `image2d_t`. A typedef or a struct goes by its own name.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// Where it lives.
    pub fn address_space(&self) -> AddressSpace {
        self.address_space
    }

    /// Whether it points to memory that the kernel cannot write.
    pub fn is_const(&self) -> bool {
        self.is_const && self.pointee().is_some()
    }

    /// The type that it points to, if it is a pointer; or the name of a typedef for a pointer.
    pub(super) fn pointee(&self) -> Option<&str> {
        let is_pointer = self.address_space != AddressSpace::Private && !self.is_object();
        is_pointer.then(|| self.type_name.trim_end_matches('*'))
    }

    /// Whether it is plain bytes, passed by copy.
    pub(super) fn is_value(&self) -> bool {
        self.address_space == AddressSpace::Private && !self.is_object()
    }

    /// An image or a sampler, for which a driver follows whatever it is given as an address.
    fn is_object(&self) -> bool {
        let kinds = ["image1d_", "image2d_", "image3d_"];
        let is_image = kinds.iter().any(|kind| self.type_name.starts_with(kind));
        (is_image && self.type_name.ends_with("_t")) || self.type_name == "sampler_t"
    }
}

impl fmt::Display for ArgInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let qualifiers = match self.address_space {
            _ if self.pointee().is_none() => "",
            AddressSpace::Global if self.is_const => "global const ",
            AddressSpace::Global => "global ",
            AddressSpace::Constant => "constant ",
            AddressSpace::Local => "local ",
            AddressSpace::Private => "",
        };
        write!(f, "{qualifiers}{} {}", self.type_name, self.name)
    }
}

/// PoCL puts `_cl_` before any name that is also a built-in function's, such as `step` or `length`.
fn as_written(name: &str) -> &str {
    name.strip_prefix("_cl_").unwrap_or(name)
}

/// One spelling for a type. Drivers differ in blanks and qualifiers, in `unsigned int` against
/// `uint`, and some write a vector as `float __attribute__((ext_vector_type(2)))`.
pub(super) fn canonical(spelling: &str) -> String {
    const NOISE: &str = "const volatile restrict global local constant private read_only \
                         write_only read_write struct union enum signed attribute__ ext_vector_type";
    let words = spelling
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .map(as_written)
        .filter(|word| !NOISE.split(' ').any(|noise| noise == word.trim_start_matches("__")));
    let (lanes, mut words): (Vec<_>, Vec<_>) = words.partition(|w| w.parse::<u8>().is_ok());
    let sign = if words.contains(&"unsigned") { "u" } else { "" };
    // `int` is implied in `short int`, and in a bare `unsigned`.
    words.retain(|&word| word != "unsigned" && word != "int");
    let base = if words.is_empty() { "int".into() } else { words.join(" ") };
    format!("{sign}{base}{}{}", lanes.concat(), if spelling.contains('*') { "*" } else { "" })
}

/// What a kernel asks of a work-group on the engine's device.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WorkGroupInfo {
    max_size: usize,
    preferred_multiple: usize,
    required_size: Option<[usize; 3]>,
    local_memory: u64,
    private_memory: u64,
}

impl WorkGroupInfo {
    fn of(kernel: &ocl::core::Kernel, device: &DeviceInfo) -> Result<Self> {
        let (kernel, id) = (kernel.as_ptr(), device.native().as_raw());
        let ask = |key| query!("describe a kernel", clGetKernelWorkGroupInfo(kernel, id, key));
        let required: [usize; 3] = ask(ffi::CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.value();
        Ok(Self {
            max_size: ask(ffi::CL_KERNEL_WORK_GROUP_SIZE)?.value(),
            preferred_multiple: ask(ffi::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)?.value(),
            required_size: (required != [0; 3]).then_some(required),
            local_memory: ask(ffi::CL_KERNEL_LOCAL_MEM_SIZE)?.value(),
            private_memory: ask(ffi::CL_KERNEL_PRIVATE_MEM_SIZE)?.value(),
        })
    }

    /// The most work-items in a group that the driver promises to launch.
    pub fn max_size(&self) -> usize {
        self.max_size
    }

    /// Groups run best at a multiple of this size.
    pub fn preferred_multiple(&self) -> usize {
        self.preferred_multiple
    }

    /// The kernel's `reqd_work_group_size`, if it has one.
    pub fn required_size(&self) -> Option<[usize; 3]> {
        self.required_size
    }

    /// Bytes of local memory that the kernel declares itself, apart from its arguments.
    pub fn local_memory(&self) -> u64 {
        self.local_memory
    }

    /// Bytes of private memory for a work-item.
    pub fn private_memory(&self) -> u64 {
        self.private_memory
    }
}

/// Read once, when the program is built, and shared by every handle to the kernel.
#[derive(Debug)]
pub(super) struct Signature {
    pub(super) name: String,
    /// The name as the driver knows it.
    pub(super) symbol: String,
    pub(super) args: Vec<ArgInfo>,
    pub(super) work_group: WorkGroupInfo,
}

impl Signature {
    /// No argument of `kernel` may have been set, or its local memory would count that too.
    pub(super) fn of(
        kernel: &ocl::core::Kernel,
        symbol: &str,
        device: &DeviceInfo,
    ) -> Result<Self> {
        let count =
            query!("count arguments", clGetKernelInfo(kernel.as_ptr(), ffi::CL_KERNEL_NUM_ARGS))?;
        let args = (0..count.value()).map(|index| ArgInfo::of(kernel, index));
        Ok(Self {
            name: as_written(symbol).into(),
            symbol: symbol.into(),
            args: args.collect::<Result<_>>()?,
            work_group: WorkGroupInfo::of(kernel, device)?,
        })
    }
}

/// `(global float* x, uint n)`
pub(super) fn declaration(args: &[ArgInfo]) -> String {
    let args: Vec<_> = args.iter().map(ArgInfo::to_string).collect();
    format!("({})", args.join(", "))
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn every_drivers_spelling_gives_one_name() {
        for (spelling, name) in [
            ("uint", "uint"),
            ("int", "int"),
            ("unsigned int", "uint"),
            ("unsigned", "uint"),
            ("unsigned char *", "uchar*"),
            ("signed char", "char"),
            ("long unsigned int", "ulong"),
            ("short int*", "short*"),
            ("const __global float2 *restrict", "float2*"),
            ("float __attribute__((ext_vector_type(2)))*", "float2*"),
            ("unsigned int __attribute__((ext_vector_type(4)))", "uint4"),
            ("__read_only image2d_t", "image2d_t"),
            ("struct point*", "point*"),
            ("constant_t", "constant_t"),
            ("local_", "local_"),
        ] {
            assert_eq!(canonical(spelling), name, "{spelling}");
        }
    }
}
