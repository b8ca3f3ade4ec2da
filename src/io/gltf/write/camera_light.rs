//! Writes cameras and lights.

use std::f32::consts::PI;
use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;

use super::Writer;
use super::codes::LIGHTS;
use super::json::Json;
use super::plan::Entry;
use super::references::List;
use super::schema::{self, Whole};
use crate::node::{Camera, Kind, Light};

/// For each camera and light of a source file, the number of nodes that use it.
pub(super) struct UseCounts(HashMap<(List, Whole), usize>);

impl UseCounts {
    /// Counts the nodes of the edited document, and the saved clones of those.
    pub fn new(writer: &Writer<'_, '_>) -> Self {
        let mut counts = HashMap::default();
        let Some(model) = writer.model else { return Self(counts) };
        let clones = writer.plan.entries.iter().filter(|entry| !entry.is_original).filter_map(|entry| entry.source);
        let clones = clones.filter(|source| Arc::ptr_eq(&source.file, &model.source)).map(|source| source.get_json());
        for node in model.source.document.nodes.iter().chain(clones) {
            let uses = [(List::Cameras, node.camera), (List::Lights, node.get_light())];
            for key in uses.into_iter().filter_map(|(list, index)| Some((list, index?))) {
                *counts.entry(key).or_default() += 1;
            }
        }
        Self(counts)
    }
}

pub(super) fn write_camera<'a>(
    writer: &mut Writer<'a, '_>,
    counts: &UseCounts,
    entry: &Entry<'a>,
    camera: Camera,
) -> Whole {
    let source = entry.source.filter(|source| matches!(source.kind, Kind::Camera(_)));
    let index = source.and_then(|source| source.get_json().camera);
    let loaded = source.zip(index).map(|(source, index)| &source.file.document.cameras[index.0]);
    write_object(writer, counts, entry, (List::Cameras, index), camera.into(), |json| {
        let mut patch = schema::Camera::default();
        match camera {
            Camera::Perspective { fov_y, near, far } => {
                json.remove("orthographic");
                json.remove("perspective/zfar");
                let zfar = far.is_finite().then_some(far);
                patch.kind = "perspective".into();
                patch.perspective = Some(schema::Perspective { yfov: fov_y, znear: near, zfar });
            }
            Camera::Orthographic { height, near, far } => {
                json.remove("perspective");
                let loaded = loaded.and_then(|camera| camera.orthographic.as_ref());
                let aspect = loaded.and_then(|lens| Some(lens.xmag? / lens.ymag)).filter(|aspect| aspect.is_normal());
                let xmag = Some(aspect.unwrap_or(1.0).abs() * height / 2.0);
                patch.kind = "orthographic".into();
                patch.orthographic = Some(schema::Orthographic { xmag, ymag: height / 2.0, znear: near, zfar: far });
            }
            Camera::Pinhole { .. } | Camera::Matrix { .. } => unreachable!("the plan has no unsupported node"),
        }
        json.merge(Json::new(&patch));
    })
}

pub(super) fn write_light<'a>(
    writer: &mut Writer<'a, '_>,
    counts: &UseCounts,
    entry: &Entry<'a>,
    light: Light,
) -> Whole {
    let source = entry.source.filter(|source| matches!(source.kind, Kind::Light(_)));
    let index = source.and_then(|source| source.get_json().get_light());
    writer.output.use_extension(LIGHTS);
    write_object(writer, counts, entry, (List::Lights, index), light.into(), |json| {
        let (kind, spot) = match light {
            Light::Directional { .. } => ("directional", schema::Spot::default()),
            Light::Point { .. } => ("point", schema::Spot::default()),
            Light::Spot { inner, outer, .. } => {
                // The f32 that is nearest to a right angle lies beyond it.
                let outer = outer.min((PI / 2.0).next_down());
                let inner = inner.min(outer.next_down());
                ("spot", schema::Spot { inner_cone_angle: Some(inner), outer_cone_angle: Some(outer) })
            }
        };
        json.remove("range");
        if kind != "spot" {
            json.remove("spot");
        }
        let color = Vec3::from(light.color().to_linear());
        let brightest = color.max_element();
        json.merge(Json::new(&schema::Light {
            kind: kind.into(),
            color: (brightest > 0.0).then(|| (color / brightest).into()),
            intensity: Some((brightest * PI).min(f32::MAX)),
            range: Some(light.get_range()).filter(|range| range.is_finite()),
            spot,
        }));
    })
}

/// Returns the source's own object if `kind` is as it was loaded. An edited one replaces it, unless it is shared.
fn write_object<'a>(
    writer: &mut Writer<'a, '_>,
    counts: &UseCounts,
    entry: &Entry<'a>,
    (list, source_index): (List, Option<Whole>),
    kind: Kind,
    edit: impl FnOnce(&mut Json<'a>),
) -> Whole {
    let output = &mut writer.output;
    let mut json = Json::default();
    if let Some((source, index)) = entry.source.zip(source_index) {
        let importer = writer.importers.get(&source.file);
        if source.kind == kind {
            return importer.import(output, list, index.0);
        }
        json = importer.clone_object(list, index.0);
        importer.relocate(output, list, &mut json);
        if entry.is_original && counts.0.get(&(list, index)) == Some(&1) {
            let output_index = importer.import(output, list, index.0);
            edit(&mut json);
            output.lists[list][output_index.0] = json;
            return output_index;
        }
    }
    edit(&mut json);
    output.add_json(list, json)
}
