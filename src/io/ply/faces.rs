//! The faces of a PLY file, and their colours.

use std::collections::HashMap;

use super::header::{Element, Header};
use super::{Body, color_range, scalar_names};
use crate::Result;
use crate::io::mesh::faces::{ABSENT, Faces};
use crate::io::vertices::{self, AMPLITUDE, RED, Sources};
use crate::mesh::Material;

const LISTS: [&str; 2] = ["vertex_indices", "vertex_index"];

pub(super) struct FaceReader<'a> {
    element: &'a Element,
    /// The property that lists a face's vertices.
    list: usize,
    sources: Sources,
    vertices: u64,
    faces: &'a mut Faces,
}

impl<'a> FaceReader<'a> {
    /// There is none if the file lists no faces. A fault comes with its line.
    pub(super) fn new(
        header: &'a Header,
        vertices: &Element,
        faces: &'a mut Faces,
    ) -> std::result::Result<Option<Self>, (u64, String)> {
        let element = header.elements.iter().find(|it| it.name == "face" && it.count > 0);
        let Some(element) = element else {
            // Openholo numbers each vertex with its triangle.
            faces.is_in_threes = scalar_names(vertices).contains(&"face_idx");
            return Ok(None);
        };
        let mut properties = element.properties.iter();
        let list = properties.position(|it| it.items.is_some() && LISTS.contains(&&*it.name));
        let list = list.ok_or((element.line, "a face needs the list `vertex_indices`".into()))?;
        let sources = vertices::named(&scalar_names(element)).map_err(|why| (element.line, why))?;
        Ok(Some(Self { element, list, sources, vertices: vertices.count, faces }))
    }

    pub(super) fn reads(&self, element: &Element) -> bool {
        element.line == self.element.line
    }

    /// Each distinct colour becomes a material.
    pub(super) fn read(self, body: &mut impl Body, warnings: &mut Vec<String>) -> Result<()> {
        let Self { element, list, sources, vertices, faces } = self;
        let has_colors = !sources[RED..AMPLITUDE].contains(&None);
        let (mut corners, mut colors, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
        body.element(element, &sources, Some(list), |values, items| {
            corners.clear();
            for &item in items {
                if !(0.0..vertices as f64).contains(&item) || item.fract() != 0.0 {
                    let last = vertices.saturating_sub(1);
                    return Err(format!("a face uses vertex {item}, but they go from 0 to {last}"));
                }
                corners.push([item as u32, ABSENT, ABSENT]);
            }
            let finite = |value: f32| if value.is_finite() { value } else { 0.0 };
            let color = [0, 1, 2].map(|i| finite(values[RED + i] as f32));
            let material = has_colors.then(|| {
                *numbers.entry(color.map(f32::to_bits)).or_insert_with(|| {
                    colors.push(color);
                    colors.len() as u32 - 1
                })
            });
            faces.push(&corners, material.unwrap_or(0))
        })?;
        vertices::normalize(colors.as_flattened_mut(), color_range(element, &sources), warnings);
        faces.materials = colors.into_iter().map(Material::plain).collect::<Result<_>>()?;
        Ok(())
    }
}
