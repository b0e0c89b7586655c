//! The depth channel of an OpenEXR file.

use std::io::{BufRead, Seek};

use exr::block::reader::Reader;
use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel, Text, Vec2};
use ndarray::Array2;

use super::raster::{check_size, damaged};

/// What renderers call the channel of a grey image, in order of preference.
const GRAY: [&str; 3] = ["Y", "V", "R"];

pub(super) fn read(file: impl BufRead + Seek, length: u64) -> Result<Array2<f64>, String> {
    let file = Reader::read_from_buffered(file, false).map_err(damaged)?;
    for header in file.headers() {
        check_size([header.layer_size.width(), header.layer_size.height()], length)?;
    }
    let channels = file.headers().iter().flat_map(|header| &header.channels.list);
    let name = depth_channel(&channels.map(|channel| &channel.name).collect::<Vec<_>>())?;
    let image = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .specific_channels()
        .required(name)
        .collect_pixels(
            |Vec2(width, height), _| Array2::from_elem((height, width), f64::NAN),
            |values, Vec2(col, row), (value,): (f32,)| values[[row, col]] = value.into(),
        )
        .first_valid_layer()
        .all_attributes()
        .non_parallel()
        .from_chunks(file);
    Ok(image.map_err(damaged)?.layer_data.channel_data.pixels)
}

/// The channel that is named as a depth, else the only one, else that of a grey image.
fn depth_channel(names: &[&Text]) -> Result<Text, String> {
    let texts: Vec<_> = names.iter().map(ToString::to_string).collect();
    let find = |is_it: &dyn Fn(&str) -> bool| texts.iter().position(|text| is_it(text));
    let chosen = find(&|name| name.eq_ignore_ascii_case("z"))
        .or_else(|| find(&|name| name.to_lowercase().contains("depth")))
        .or((names.len() == 1).then_some(0))
        .or_else(|| GRAY.iter().find_map(|gray| find(&|name| name == *gray)));
    chosen.map(|index| names[index].clone()).ok_or_else(|| {
        format!("none of its channels {:?} is called Z or depth", &texts[..texts.len().min(16)])
    })
}
