//! The OpenCL devices on this machine.

use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

use ocl::core::{DeviceId, PlatformId};
use ocl::ffi::{self, c_void, cl_int};

use super::status::{NO_PLATFORM, check, query};
use crate::Result;
use crate::values::host::fork;

/// A key of the extension `cl_nv_device_attribute_query`.
const COMPUTE_CAPABILITY_MAJOR_NV: u32 = 0x4000;
/// Intel's number as a PCI vendor.
const INTEL: u32 = 0x8086;

/// What sort of processor an OpenCL device is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// The host's processor, through a driver or a simulator.
    Cpu,
    /// Anything else.
    Other,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Other => "other",
        })
    }
}

/// An OpenCL device and its limits. It displays as `opencl:N (name)`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeviceInfo {
    id: DeviceId,
    pub(super) platform_id: PlatformId,
    index: usize,
    name: String,
    vendor: String,
    platform: String,
    driver_version: String,
    language: String,
    pub(super) kind: DeviceKind,
    available: bool,
    shares_host_memory: bool,
    compute_units: usize,
    clock_mhz: u32,
    max_work_group_size: usize,
    max_work_item_sizes: [usize; 3],
    local_memory: u64,
    global_memory: u64,
    max_allocation: u64,
    max_image_size: Option<[usize; 2]>,
    extensions: Vec<String>,
    /// The major number of an NVIDIA device's compute capability.
    pub(super) nvidia_generation: Option<u32>,
}

/// Every OpenCL device of every platform, in the drivers' order. The list is empty on a machine
/// without OpenCL, and leaves out a platform or device that does not answer.
#[track_caller]
pub fn devices() -> Result<Vec<DeviceInfo>> {
    fork::check()?;
    // Drivers set themselves up at the first query, and PoCL fails if two threads make it at once.
    static DISCOVERY: Mutex<()> = Mutex::new(());
    let _alone = DISCOVERY.lock().unwrap_or_else(PoisonError::into_inner);

    // `ocl`'s own listing sleeps for ten seconds when there is no driver.
    // SAFETY: `list` passes room for as many as it says.
    let platforms = list(|room, ids, count| unsafe { ffi::clGetPlatformIDs(room, ids, count) })?;
    let mut found = Vec::new();
    for platform in platforms {
        // SAFETY: as above, and the driver has just given the platform.
        let ids = list(|room, ids, count| unsafe {
            ffi::clGetDeviceIDs(platform, ffi::CL_DEVICE_TYPE_ALL, room, ids, count)
        });
        for id in ids.unwrap_or_default() {
            found.extend(DeviceInfo::describe(platform, id, found.len()));
        }
    }
    Ok(found)
}

#[track_caller]
fn list(call: impl Fn(u32, *mut *mut c_void, *mut u32) -> cl_int) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    match call(0, ptr::null_mut(), &mut count) {
        NO_PLATFORM => return Ok(Vec::new()),
        status => check(status, "count the devices")?,
    }
    let mut ids = vec![ptr::null_mut(); count as usize];
    if count > 0 {
        check(call(count, ids.as_mut_ptr(), ptr::null_mut()), "list the devices")?;
    }
    ids.retain(|id| !id.is_null());
    Ok(ids)
}

/// Intel's GPU driver counts execution units of 8 lanes. Sixteen of those match one of NVIDIA's
/// multiprocessors, by which launches are sized and devices ranked. Mesa counts such groups itself.
fn multiprocessors(units: u32, vendor: u32, kind: DeviceKind, platform: &str) -> usize {
    let are_small = vendor == INTEL && kind == DeviceKind::Gpu && platform != "rusticl";
    units.div_ceil(if are_small { 16 } else { 1 }).max(1) as usize
}

impl DeviceInfo {
    fn describe(
        platform: ffi::cl_platform_id,
        id: ffi::cl_device_id,
        index: usize,
    ) -> Result<Self> {
        let ask = |key| query!("describe a device", clGetDeviceInfo(id, key));
        // Some keys are newer than some drivers, and some are deprecated.
        let flag = |key| ask(key).is_ok_and(|answer| answer.value::<u32>() != 0);
        let kind = match ask(ffi::CL_DEVICE_TYPE)?.value::<u64>() {
            // A simulator claims to be every type at once.
            bits if bits & ffi::CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            bits if bits & ffi::CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            _ => DeviceKind::Other,
        };
        let item_sizes: Vec<usize> = ask(ffi::CL_DEVICE_MAX_WORK_ITEM_SIZES)?.list().collect();
        let image_size = [
            ask(ffi::CL_DEVICE_IMAGE2D_MAX_WIDTH)?.value(),
            ask(ffi::CL_DEVICE_IMAGE2D_MAX_HEIGHT)?.value(),
        ];
        let extensions = ask(ffi::CL_DEVICE_EXTENSIONS)?.text();
        let nvidia_generation = (extensions.contains("cl_nv_device_attribute_query"))
            .then(|| ask(COMPUTE_CAPABILITY_MAJOR_NV).ok().map(|answer| answer.value()))
            .flatten();
        let platform_name =
            query!("describe a platform", clGetPlatformInfo(platform, ffi::CL_PLATFORM_NAME))?
                .text();
        let (units, vendor) =
            (ask(ffi::CL_DEVICE_MAX_COMPUTE_UNITS)?, ask(ffi::CL_DEVICE_VENDOR_ID)?);
        let compute_units = multiprocessors(units.value(), vendor.value(), kind, &platform_name);
        Ok(Self {
            // SAFETY: the driver gave it, and it lives as long as the process.
            id: unsafe { DeviceId::from_raw(id) },
            // SAFETY: likewise.
            platform_id: unsafe { PlatformId::from_raw(platform) },
            index,
            name: ask(ffi::CL_DEVICE_NAME)?.text(),
            vendor: ask(ffi::CL_DEVICE_VENDOR)?.text(),
            platform: platform_name,
            driver_version: ask(ffi::CL_DRIVER_VERSION)?.text(),
            language: ask(ffi::CL_DEVICE_OPENCL_C_VERSION)
                .map_or_else(|_| "OpenCL C 1.0".into(), |answer| answer.text()),
            kind,
            available: flag(ffi::CL_DEVICE_AVAILABLE) && flag(ffi::CL_DEVICE_COMPILER_AVAILABLE),
            shares_host_memory: flag(ffi::CL_DEVICE_HOST_UNIFIED_MEMORY),
            compute_units,
            clock_mhz: ask(ffi::CL_DEVICE_MAX_CLOCK_FREQUENCY)?.value(),
            max_work_group_size: ask(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE)?.value(),
            max_work_item_sizes: [0, 1, 2].map(|axis| item_sizes.get(axis).copied().unwrap_or(1)),
            local_memory: ask(ffi::CL_DEVICE_LOCAL_MEM_SIZE)?.value(),
            global_memory: ask(ffi::CL_DEVICE_GLOBAL_MEM_SIZE)?.value(),
            max_allocation: ask(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?.value(),
            max_image_size: flag(ffi::CL_DEVICE_IMAGE_SUPPORT).then_some(image_size),
            extensions: extensions.split_whitespace().map(String::from).collect(),
            nvidia_generation,
        })
    }

    /// Why the engine cannot run here, if it cannot.
    pub(crate) fn obstacle(&self) -> Option<&'static str> {
        if !self.available {
            Some("it is unavailable, or its driver has no compiler")
        } else if ["OpenCL C 1.0", "OpenCL C 1.1"].iter().any(|old| self.language.starts_with(old))
        {
            Some("its driver is older than OpenCL C 1.2")
        } else if self.max_work_group_size().min(self.max_work_item_sizes()[0]) < 32 {
            Some("the kernels need work-groups of at least 32")
        } else {
            None
        }
    }

    /// The position in [`devices`]: the N of `opencl:N`.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The device's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The device's maker.
    pub fn vendor(&self) -> &str {
        &self.vendor
    }

    /// The name of the OpenCL platform that offers the device.
    pub fn platform(&self) -> &str {
        &self.platform
    }

    /// The driver's version, in the maker's own format.
    pub fn driver_version(&self) -> &str {
        &self.driver_version
    }

    /// What sort of processor it is.
    pub fn kind(&self) -> DeviceKind {
        self.kind
    }

    /// Whether it is a GPU with memory of its own.
    pub fn is_discrete(&self) -> bool {
        self.kind == DeviceKind::Gpu && !self.shares_host_memory
    }

    /// The number of cores or multiprocessors. Sixteen execution units of an Intel GPU count as one.
    pub fn compute_units(&self) -> usize {
        self.compute_units
    }

    /// The highest clock rate, in MHz.
    pub fn clock_mhz(&self) -> u32 {
        self.clock_mhz
    }

    /// The most work-items in a work-group.
    pub fn max_work_group_size(&self) -> usize {
        self.max_work_group_size
    }

    /// The most work-items along each axis of a work-group.
    pub fn max_work_item_sizes(&self) -> [usize; 3] {
        self.max_work_item_sizes
    }

    /// Bytes of local memory for a work-group.
    pub fn local_memory(&self) -> u64 {
        self.local_memory
    }

    /// Bytes of memory in all.
    pub fn global_memory(&self) -> u64 {
        self.global_memory
    }

    /// Bytes in the largest buffer.
    pub fn max_allocation(&self) -> u64 {
        self.max_allocation
    }

    /// Whether kernels can use images.
    pub fn supports_images(&self) -> bool {
        self.max_image_size.is_some()
    }

    /// The width and height of the largest 2-D image, if there can be any.
    pub fn max_image_size(&self) -> Option<[usize; 2]> {
        self.max_image_size
    }

    /// The names of the device's extensions.
    pub fn extensions(&self) -> &[String] {
        &self.extensions
    }

    /// Whether the device has the extension of exactly this name.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }

    /// The device as `ocl` knows it.
    pub fn native(&self) -> ocl::Device {
        self.id.into()
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "opencl:{} ({})", self.index, self.name)
    }
}

#[cfg(test)]
impl DeviceInfo {
    /// A GPU that no driver has, with these limits on a work-group and no extensions.
    pub(super) fn for_test(group: usize, local_memory: u64) -> Self {
        Self {
            // SAFETY: no driver is given it.
            id: unsafe { DeviceId::null() },
            // SAFETY: likewise.
            platform_id: unsafe { PlatformId::null() },
            index: 0,
            name: String::new(),
            vendor: String::new(),
            platform: String::new(),
            driver_version: String::new(),
            language: "OpenCL C 1.2 ".into(),
            kind: DeviceKind::Gpu,
            available: true,
            shares_host_memory: false,
            compute_units: 1,
            clock_mhz: 0,
            max_work_group_size: group,
            max_work_item_sizes: [group; 3],
            local_memory,
            global_memory: 0,
            max_allocation: 0,
            max_image_size: None,
            extensions: Vec::new(),
            nvidia_generation: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::device::{best_gpu, named};
    use super::DeviceKind::{Cpu, Gpu};
    use super::*;
    use crate::Device;

    /// The kind, whether it has memory of its own, its compute units and its clock.
    type Row = (DeviceKind, bool, usize, u32);

    fn machine(devices: &[Row]) -> Vec<DeviceInfo> {
        let describe =
            |(index, &(kind, discrete, compute_units, clock_mhz)): (_, &Row)| DeviceInfo {
                index,
                name: format!("{kind}"),
                kind,
                shares_host_memory: !discrete,
                compute_units,
                clock_mhz,
                ..DeviceInfo::for_test(256, 0)
            };
        devices.iter().enumerate().map(describe).collect()
    }

    #[test]
    fn intels_execution_units_do_not_outrank_a_larger_gpu() {
        // An Arc A770 under either driver, an RTX 4070, a small integrated GPU and a CPU.
        let units = [
            multiprocessors(512, INTEL, Gpu, "Intel(R) OpenCL Graphics"),
            multiprocessors(32, INTEL, Gpu, "rusticl"),
            multiprocessors(46, 0x10de, Gpu, "NVIDIA CUDA"),
            multiprocessors(12, INTEL, Gpu, "Apple"),
            multiprocessors(16, INTEL, Cpu, "Intel(R) OpenCL"),
        ];
        assert_eq!(units, [32, 32, 46, 1, 16]);
        let devices = machine(&[(Gpu, true, units[0], 2400), (Gpu, true, units[2], 2475)]);
        assert_eq!(best_gpu(&devices).map(DeviceInfo::index), Some(1));
    }

    #[test]
    fn the_best_gpu_is_discrete_then_fastest_then_first() {
        let mut devices = machine(&[
            (Cpu, false, 256, 5000),
            (Gpu, false, 96, 1500),
            (Gpu, true, 30, 1000),
            (Gpu, true, 20, 2000),
            (Gpu, true, 20, 2000),
        ]);
        let best = |devices: &[DeviceInfo]| best_gpu(devices).map(DeviceInfo::index);
        assert_eq!(best(&devices), Some(3));
        assert_eq!(best(&devices[..3]), Some(2));
        assert_eq!(best(&devices[..2]), Some(1));
        assert_eq!(best(&devices[..1]), None);
        assert_eq!(named(Device::OpenCl, &devices[..2]).unwrap().index(), 1);
        assert_eq!(named(Device::OpenCl, &devices[..1]).unwrap().index(), 0);

        devices[3].available = false;
        devices[4].language = "OpenCL C 1.1 Mesa".into();
        assert_eq!(best(&devices), Some(2));
        let refusal = |index| named(Device::OpenClAt(index), &devices).unwrap_err().to_string();
        assert!(refusal(3).contains("unavailable"));
        assert!(refusal(4).contains("older than OpenCL C 1.2"));
        assert!(refusal(5).contains("opencl:0 (cpu), opencl:1 (gpu)"));
    }
}
