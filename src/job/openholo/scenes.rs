//! The jobs whose input is a model.
//!
//! Openholo counts a point's distance as positive behind the hologram, where z is negative.

use super::translation::Translation;
use crate::point_cloud::Model;
use crate::{Optics, Result};

pub(super) fn point_cloud(job: &mut Translation) -> Result<()> {
    let optics = points(job)?;
    let ([x, y, z], distance) = (job.tags.vector("Scale", None)?, job.tags.need("Distance")?);
    // Openholo's spherical wave diverges whatever the sign of its distance, which then only changes
    // the sign of the field.
    let is_mirrored = distance.number()? < 0.0 && job.choices.model != Some(Model::Fresnel);
    let sign = if is_mirrored { -1.0 } else { 1.0 };
    if is_mirrored {
        job.warnings.push(distance.remark(
            "as in Openholo, the scene is behind the hologram though this is negative; --model \
             fresnel puts it in front",
        ));
    }
    job.set_lengths("scale", &[x, y, -sign * z]);
    job.set_lengths("z", &[-sign * distance.number()?]);
    // Its axis passes through column W/2 + 1 and row H/2, which on an odd side lie between pixels.
    let ([px, py], odd) = (optics.grid().pitch(), optics.grid().size().map(|side| side % 2));
    let [across, down] = odd.map(|odd| odd as f64 / 2.0);
    job.set_lengths("shift", &[(1.0 + across) * px, -down * py, 0.0]);
    job.set("method", "sum");
    job.set("phase", "zero");
    job.set("field-gain", format!("{:e}", sign / (px * py)));
    Ok(())
}

/// Here y runs down the rows, and z towards the hologram, which lies `Distance` past the plane.
pub(super) fn recording_plane(job: &mut Translation) -> Result<()> {
    let optics = points(job)?;
    let [x, y, z] = job.tags.vector("Scale", None)?;
    job.set_lengths("scale", &[x, -y, z]);
    job.set_lengths("z", &[-job.tags.number("Distance")? - job.tags.number("LocationOfWRP")?]);
    job.set("method", "sum");
    job.phase("RandomPhase")?;
    // Half of its wave cos(kr)/r goes to the scene, and ours is px·py/λr.
    let mean = optics.wavelengths().iter().sum::<f64>() / optics.channels() as f64;
    let [px, py] = optics.grid().pitch();
    job.set("field-gain", format!("{:e}", mean / (2.0 * px * py)));
    Ok(())
}

fn points(job: &mut Translation) -> Result<Optics> {
    let optics = job.panel()?;
    job.inputs(&["scene"], 1, "one file, the point cloud's PLY")?;
    job.colors(&optics, "red");
    job.images(&optics).map(|()| optics)
}
