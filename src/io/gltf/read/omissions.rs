//! Names what a file has and a load leaves out.

use std::fmt::Display;

use super::codes;
use super::driven::Driven;
use super::material::LoadedMaterial;
use super::schema::Document;

/// A message names no more defects than this.
const MAX_LISTED_REPAIRS: usize = 20;

/// The defects of a file that the load has worked around.
#[derive(Default)]
pub(super) struct Repairs {
    listed: Vec<String>,
    unlisted_count: usize,
}

impl Repairs {
    pub fn add(&mut self, description: impl Display) {
        if self.listed.len() < MAX_LISTED_REPAIRS {
            self.listed.push(description.to_string());
        } else {
            self.unlisted_count += 1;
        }
    }
}

pub(super) fn list(
    document: &Document,
    materials: &[LoadedMaterial],
    nodes_loaded: usize,
    repairs: Repairs,
) -> Vec<String> {
    let extensions = codes::unknown(&document.extensions_used);

    let mut channels = document.animations.iter().flat_map(|animation| &animation.channels);
    let primitives = || document.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let instancings = document.nodes.iter().filter_map(|node| node.get_instancing());
    let is_read = |name: &str| {
        ["POSITION", "NORMAL", "TANGENT", "COLOR_0", "TEXCOORD_0", "TEXCOORD_1", "JOINTS_0", "WEIGHTS_0"]
            .contains(&name)
    };
    let others = [
        (document.scenes.len() > 1, "scenes other than the default"),
        (document.scenes.len() <= 1 && nodes_loaded < document.nodes.len(), "nodes outside the scene"),
        (document.materials.iter().any(|it| it.has_further_maps()), "specular and sheen textures"),
        (materials.iter().any(|material| material.lacks_texture), "textures on a third set of UVs"),
        (
            primitives()
                .flat_map(|it| &it.targets)
                .flat_map(|it| it.keys())
                .any(|it| it != "POSITION" && it != "NORMAL"),
            "morphs of other things than positions and normals",
        ),
        (
            instancings.flat_map(|it| it.keys()).any(|it| !["TRANSLATION", "ROTATION", "SCALE"].contains(&&**it)),
            "further attributes of instances",
        ),
        (primitives().any(|it| !it.attributes.keys().all(|name| is_read(name))), "further vertex attributes"),
        (
            channels.any(|it| it.target.extensions.pointer.is_some() && Driven::of(&it.target).is_none()),
            "animation of other things than poses, weights, visibility and base colour",
        ),
    ];
    let others = others.into_iter().filter(|&(found, _)| found).map(|(_, words)| words.into());
    let unlisted = (repairs.unlisted_count > 0).then(|| format!("{} more defects", repairs.unlisted_count));
    let extensions = extensions.map(|name| name.escape_debug().to_string());
    extensions.chain(others).chain(repairs.listed).chain(unlisted).collect()
}
