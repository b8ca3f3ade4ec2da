//! Writes the objects that nodes refer to: meshes, skins, cameras, lights and instances.
//!
//! Objects are numbered in the order of their first use, so this is the part of writing a node that is sequential.

use super::camera_light::{UseCounts, write_camera, write_light};
use super::codes::VISIBILITY;
use super::mesh::{MeshCache, is_whole_source_mesh};
use super::plan::Entry;
use super::references::List;
use super::schema::{self, Attributes, Whole};
use super::skin::{SavedSkin, SkinCache};
use super::source::{Role, SourceNode};
use super::{Writer, pose};
use crate::math::Transform;
use crate::node::Kind;
use crate::scene::{Scene, SceneError, Snapshot};

/// The attributes of `EXT_mesh_gpu_instancing` that the scene models.
const POSE_ATTRIBUTES: [&str; 3] = ["TRANSLATION", "ROTATION", "SCALE"];

/// The members of a node that refer to other objects, or that need an extension.
#[derive(Default)]
pub(super) struct Contents {
    mesh: Option<Whole>,
    /// Boxed, since few nodes have any.
    others: Option<Box<schema::Node>>,
}

impl Contents {
    pub fn to_node(&self) -> schema::Node {
        schema::Node { mesh: self.mesh, ..self.others.as_deref().cloned().unwrap_or_default() }
    }

    fn set_weights(&mut self, weights: &[f32]) {
        if !weights.is_empty() {
            self.edit_others().weights = weights.into();
        }
    }

    fn edit_others(&mut self) -> &mut schema::Node {
        self.others.get_or_insert_default()
    }
}

/// Returns the contents of each entry of the plan.
pub(super) fn write_contents(writer: &mut Writer<'_, '_>) -> Result<(Vec<Contents>, MeshCache), SceneError> {
    let (scene, entries) = (writer.scene, &writer.plan.entries);
    let use_counts = UseCounts::new(writer);
    let mut writer = ContentWriter { writer, meshes: MeshCache::default(), skins: SkinCache::default(), use_counts };
    let mut all_contents = Vec::with_capacity(entries.len());
    for batch in entries.chunks(Snapshot::PREFETCH_NODE_COUNT) {
        scene.snapshot().prefetch_styles(batch.iter().map(|entry| entry.node));
        for entry in batch {
            let contents = all_contents.push_mut(Contents::default());
            if entry.index.is_some() {
                writer.write_objects(entry, contents)?;
                writer.write_extensions(entry, contents)?;
            }
        }
    }
    Ok((all_contents, writer.meshes))
}

struct ContentWriter<'a, 'plan, 'writer> {
    writer: &'writer mut Writer<'a, 'plan>,
    meshes: MeshCache,
    skins: SkinCache,
    use_counts: UseCounts,
}

impl<'a> ContentWriter<'a, '_, '_> {
    /// The node's visibility, and the declarations of the extensions that its source has.
    fn write_extensions(&mut self, entry: &Entry<'a>, contents: &mut Contents) -> Result<(), SceneError> {
        let Writer { scene, output, importers, .. } = self.writer;
        let visible = scene.visible(entry.node)?;
        let source = entry.get_source_node().filter(|source| source.get_json().extensions.is_some());
        let loaded = source.and_then(|source| source.get_json().get_visibility());
        // A pointer can only lead to an extension that is there.
        if !visible || loaded.is_some() || entry.animation.by_new_channels.visibility {
            output.use_extension(VISIBILITY);
            let extensions = contents.edit_others().extensions.get_or_insert_default();
            extensions.visibility = Some(schema::Visibility { visible: Some(visible) });
        }
        if let Some(source) = source {
            importers.get(&source.file).declare_node_extensions(output, source.index);
        }
        Ok(())
    }

    /// The mesh, the camera and the light: the node's own kind, and those of its merged children.
    fn write_objects(&mut self, entry: &Entry<'a>, contents: &mut Contents) -> Result<(), SceneError> {
        let (scene, entries) = (self.writer.scene, &self.writer.plan.entries);
        let merged = entry.merged_children.as_deref();
        let others = merged.into_iter().flat_map(|merged| merged.camera.into_iter().chain(merged.light));
        for holder in std::iter::once(entry).chain(others.map(|index| &entries[index])) {
            let slot = scene.slot(holder.node)?;
            match scene.snapshot().kinds().get(slot) {
                None if scene.snapshot().get_drawn_mesh(slot).is_some() => {
                    self.write_mesh(entry, &[holder], contents)?
                }
                Some(&Kind::Camera(camera)) => {
                    contents.edit_others().camera = Some(write_camera(self.writer, &self.use_counts, holder, camera));
                }
                Some(&Kind::Light(light)) => {
                    let light = write_light(self.writer, &self.use_counts, holder, light);
                    contents.edit_others().extensions.get_or_insert_default().punctual =
                        Some(schema::LightUse { light });
                }
                _ => {}
            }
        }
        let Some(source) = entry.get_source_node() else { return Ok(()) };
        let children: Vec<_> = merged.into_iter().flat_map(|merged| &merged.mesh).map(|&it| &entries[it]).collect();
        if !children.is_empty() {
            let mut submeshes = children.clone();
            submeshes.dedup_by_key(|child| child.source.map(|source| &source.kind));
            self.write_mesh(entry, &submeshes, contents)?;
            self.write_instances(source, &children, contents)?;
        } else if source.role != (Role::Node { mesh_child_count: 0 }) {
            let attributes = source.get_json().get_instancing().into_iter().flat_map(Attributes::keys);
            for name in attributes.filter(|name| !POSE_ATTRIBUTES.contains(&name.as_str())) {
                self.writer.output.report_loss("attribute of instances that are saved as nodes", name);
            }
        } else if entry.is_original && contents.mesh.is_none() && !matches!(source.kind, Kind::Mesh(_)) {
            self.keep_undrawn_mesh(source, contents)?;
        }
        Ok(())
    }

    /// A mesh with nothing to draw, such as one whose data is in an unknown extension, is not in the scene.
    fn keep_undrawn_mesh(&mut self, source: &'a SourceNode, contents: &mut Contents) -> Result<(), SceneError> {
        let Writer { output, importers, .. } = self.writer;
        let loaded = source.get_json();
        let importer = importers.get(&source.file);
        contents.mesh = loaded.mesh.map(|mesh| importer.import(output, List::Meshes, mesh.0));
        if let Some(skin) = loaded.skin {
            contents.edit_others().skin = Some(importer.import(output, List::Skins, skin.0));
        }
        contents.set_weights(&loaded.weights);
        self.write_instances(source, &[], contents)
    }

    /// `submeshes` has one node for each submesh of the glTF mesh that `owner` is to have.
    fn write_mesh(
        &mut self,
        owner: &Entry<'a>,
        submeshes: &[&Entry<'a>],
        contents: &mut Contents,
    ) -> Result<(), SceneError> {
        let (scene, first) = (self.writer.scene, submeshes[0]);
        let skin = SavedSkin::of(scene, first.node)?;
        let skinning = skin.as_ref().map(|skin| skin.get_skinning(scene, first.node)).transpose()?;
        contents.mesh = Some(self.meshes.write_mesh(self.writer, submeshes, skinning)?);
        if let Some(skin) = skin {
            contents.edit_others().skin = Some(self.skins.write_skin(self.writer, &skin));
        }

        let source = owner.get_source_node();
        let has_targets =
            scene.snapshot().get_drawn_mesh(scene.slot(first.node)?).is_some_and(|(_, mesh)| mesh.morph_count() > 0);
        if has_targets || source.is_some_and(|source| !source.get_json().weights.is_empty()) {
            contents.set_weights(&describe_weights(scene, first, source)?);
        }
        Ok(())
    }

    fn write_instances(
        &mut self,
        source: &'a SourceNode,
        instances: &[&Entry<'a>],
        contents: &mut Contents,
    ) -> Result<(), SceneError> {
        let Some(loaded) = source.get_json().get_instancing() else { return Ok(()) };
        let Writer { scene, output, importers, .. } = self.writer;
        let mut attributes = Attributes::new();
        let is_as_loaded = |instance: &&Entry<'_>| pose::is_as_loaded(scene, instance).unwrap_or(false);
        if !instances.iter().all(is_as_loaded) {
            let poses = instances.iter().map(|instance| pose::flatten_origin(scene, instance.node));
            let poses = poses.collect::<Result<Vec<Transform>, _>>()?;
            let accessors = [
                output.add_accessor(poses.iter().map(|pose| pose.position.to_array()), None),
                output.add_accessor(poses.iter().map(|pose| pose.rotation.to_array()), None),
                output.add_accessor(poses.iter().map(|pose| pose.scale.to_array()), None),
            ];
            attributes.extend(POSE_ATTRIBUTES.map(String::from).into_iter().zip(accessors));
        }
        let importer = importers.get(&source.file);
        for (name, accessor) in loaded {
            attributes.entry(name.clone()).or_insert_with(|| importer.import(output, List::Accessors, accessor.0));
        }
        contents.edit_others().extensions.get_or_insert_default().instancing = Some(schema::Instancing { attributes });
        Ok(())
    }
}

/// The morph weights of the mesh node `entry`, for a glTF node that came from `owner`. Empty if it needs none.
fn describe_weights(scene: &Scene, entry: &Entry<'_>, owner: Option<&SourceNode>) -> Result<Vec<f32>, SceneError> {
    let id = scene.get(entry.node)?;
    let mesh = scene.mesh(id)?;
    let mut weights = scene.morph_weights(entry.node)?.to_vec();
    weights.resize(mesh.morph_count(), 0.0);
    let is_same_mesh = entry.source.is_some_and(|source| source.kind == Kind::Mesh(id));
    if let Some(owner) = owner.filter(|_| is_same_mesh) {
        let mut loaded = owner.file.document.rest_weights(owner.index, weights.len()).to_vec();
        loaded.resize(weights.len(), 0.0);
        if loaded == weights {
            return Ok(owner.get_json().weights.clone());
        }
    }
    // A mesh from a file may have default weights of its own to overrule.
    let is_needed = weights.iter().any(|&weight| weight != 0.0) || is_whole_source_mesh(&mesh.parts);
    Ok(if is_needed { weights } else { Vec::new() })
}
