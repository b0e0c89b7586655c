//! The shape of a launch.

use super::{DeviceInfo, WorkGroupInfo};

/// The global size of a launch in 1 to 3 dimensions, with its local size and offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct WorkSize {
    global: Axes,
    local: Option<Axes>,
    offset: Option<Axes>,
    padded: bool,
}

/// One to three numbers; the axes beyond hold 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Axes {
    values: [usize; 3],
    count: usize,
}

impl Axes {
    fn new<const N: usize>(values: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a launch has 1 to 3 dimensions") };
        Self { values: [0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(1)), count: N }
    }

    fn used(&self) -> &[usize] {
        &self.values[..self.count]
    }

    fn product(&self) -> Option<usize> {
        self.values.iter().try_fold(1usize, |product, &size| product.checked_mul(size))
    }
}

impl WorkSize {
    /// This many work-items along each axis. A launch of none does nothing.
    pub fn new<const N: usize>(global: [usize; N]) -> Self {
        Self { global: Axes::new(global), local: None, offset: None, padded: false }
    }

    /// The work-group's size, which must divide the global size. Without one, it is the size that
    /// the kernel requires, or the driver's choice.
    pub fn local<const N: usize>(self, local: [usize; N]) -> Self {
        Self { local: Some(Axes::new(local)), ..self }
    }

    /// The first work-item's global id.
    pub fn offset<const N: usize>(self, offset: [usize; N]) -> Self {
        Self { offset: Some(Axes::new(offset)), ..self }
    }

    /// Rounds the global size up to whole work-groups. The kernel must ignore the extra work-items.
    pub fn padded(self) -> Self {
        Self { padded: true, ..self }
    }

    /// The global size.
    pub fn global_size(&self) -> &[usize] {
        self.global.used()
    }

    /// The local size, if there is one.
    pub fn local_size(&self) -> Option<&[usize]> {
        self.local.as_ref().map(Axes::used)
    }

    /// The offset, if there is one.
    pub fn global_offset(&self) -> Option<&[usize]> {
        self.offset.as_ref().map(Axes::used)
    }

    /// The size as it will be launched, or why it cannot be.
    pub(super) fn fit(
        mut self,
        kernel: &WorkGroupInfo,
        device: &DeviceInfo,
    ) -> Result<Self, String> {
        let (asked, count) = (self.global, self.global.count);
        for (name, axes) in [("local size", self.local), ("offset", self.offset)] {
            if let Some(axes) = axes.filter(|axes| axes.count != count) {
                let (axes, global) = (axes.used(), asked.used());
                return Err(format!(
                    "the {name} {axes:?} and the global size {global:?} differ in dimensions"
                ));
            }
        }
        if let Some(required) = kernel.required_size() {
            let local = self.local.get_or_insert(Axes { values: required, count });
            if local.values != required || required[count..].iter().any(|&size| size != 1) {
                return Err(format!(
                    "it requires the local size {required:?}, not {:?}",
                    local.used()
                ));
            }
        }
        let too_large = || format!("the global size {:?} is too large", asked.used());
        if let Some(local) = self.local {
            check_group(local, device)?;
            for (global, local_size) in self.global.values.iter_mut().zip(local.values) {
                if !self.padded && !global.is_multiple_of(local_size) {
                    let (local, global) = (local.used(), asked.used());
                    return Err(format!(
                        "the local size {local:?} does not divide the global size {global:?}; \
                         `padded` rounds it up"
                    ));
                }
                *global = global.checked_next_multiple_of(local_size).ok_or_else(too_large)?;
            }
        }
        let offset = self.offset.map_or([0; 3], |offset| offset.values);
        let ends_fit = (0..count).all(|i| offset[i].checked_add(self.global.values[i]).is_some());
        if ends_fit && self.global.product().is_some() { Ok(self) } else { Err(too_large()) }
    }
}

/// Only the device's limits are held to. NVIDIA's driver gives 256 as the limit of kernels that it
/// launches at 1024, so a kernel's own limit is left for the launch to enforce.
fn check_group(local: Axes, device: &DeviceInfo) -> Result<(), String> {
    let (most, most_along) = (device.max_work_group_size(), device.max_work_item_sizes());
    if local.product().is_some_and(|items| (1..=most).contains(&items))
        && local.values.iter().zip(most_along).all(|(&size, most)| size <= most)
    {
        return Ok(());
    }
    Err(format!(
        "the local size {:?} is outside the device's limits: \
         1 to {most} work-items, and {most_along:?} along the axes",
        local.used()
    ))
}
