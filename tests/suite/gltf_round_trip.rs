//! Saving keeps what was loaded, and writes the edits into it.

use std::fs;
use std::path::PathBuf;

use phalanx::glam::Vec3;
use phalanx::gltf::{self, Model, Saver};
use phalanx::{Camera, Clip, Color, Image, Keep, Keys, Light, Material, Mesh, Node, NodeId, Playback, Scene};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::files::write;
use crate::fixture::{RenderFixture, count_differing_pixels, create_scene};
use crate::gltf_extensions::{
    add_pointer_animation, changing_colour, create_triangle_with_light, instanced, webp_textured, with_draco,
    with_meshopt,
};
use crate::gltf_files::{data_uri, render_gltf, triangle, with};
use crate::gltf_motion::{add_floats, animated, create_rising_triangle, load_into};
use crate::gltf_saving::document_of;
use crate::image_correctness::get_case_path;

const LISTS: [&str; 13] = [
    "accessors",
    "animations",
    "buffers",
    "bufferViews",
    "cameras",
    "images",
    "materials",
    "meshes",
    "nodes",
    "samplers",
    "scenes",
    "skins",
    "textures",
];

/// A loaded document, to edit and save.
struct RoundTrip {
    fixture: RenderFixture,
    model: Model,
    directory: TempDir,
}

impl RoundTrip {
    fn load(document: &Value) -> Self {
        Self::load_with(RenderFixture::new(), document)
    }

    /// Replaces the scene of `fixture`, and keeps its compiled pipelines.
    fn load_with(mut fixture: RenderFixture, document: &Value) -> Self {
        (fixture.scene, fixture.camera) = create_scene();
        let model = load_into(&mut fixture.scene, document).unwrap();
        Self { fixture, model, directory: TempDir::new().unwrap() }
    }

    fn get_node(&self, index: usize) -> NodeId {
        self.model.nodes()[index].unwrap()
    }

    fn get_child(&self, node: usize, position: usize) -> NodeId {
        self.fixture.scene.children(self.get_node(node)).unwrap().nth(position).unwrap()
    }

    fn get_path(&self) -> PathBuf {
        self.directory.path().join("saved.glb")
    }

    fn save(&self) -> Value {
        Saver::default().like(&self.model).save(&self.fixture.scene, self.model.top(), self.get_path()).unwrap();
        document_of(&self.get_path())
    }

    /// Saves, and asserts that the file draws as the scene does, at rest and during its first animation.
    #[track_caller]
    fn save_and_compare(&mut self) -> Value {
        let document = self.save();
        let (mut copy, camera) = create_scene();
        let root = copy.root();
        let model = gltf::load(&mut copy, root, self.get_path()).unwrap();
        let count_differences = |fixture: &mut RenderFixture, copy: &mut Scene| {
            let expected = fixture.render_and_read();
            fixture.renderer.render(copy, camera, &fixture.target).unwrap();
            count_differing_pixels(&fixture.renderer.read(&fixture.target).unwrap(), &expected, 1)
        };
        assert_eq!(count_differences(&mut self.fixture, &mut copy), 0, "at rest");
        if let Some(clip) = self.model.animations().first() {
            let playback = Playback::once().at(2.0);
            // The clip may have lost all of its targets.
            _ = self.fixture.scene.play(self.model.top(), clip, playback);
            copy.play(model.top(), &model.animations()[0], playback).unwrap();
            assert_eq!(count_differences(&mut self.fixture, &mut copy), 0, "animated");
        }
        document
    }
}

fn read_case(name: &str) -> Value {
    serde_json::from_slice(&fs::read(get_case_path(name)).unwrap()).unwrap()
}

/// Without the members that say where bytes are stored.
fn remove_storage(mut document: Value) -> Value {
    let root = document.as_object_mut().unwrap();
    root.remove("buffers");
    root.remove("bufferViews");
    for image in root.get_mut("images").and_then(Value::as_array_mut).into_iter().flatten() {
        image.as_object_mut().unwrap().retain(|name, _| !["uri", "bufferView", "mimeType"].contains(&name.as_str()));
    }
    document
}

/// A document with every kind of object, each with a name, extras and an unknown extension.
fn create_annotated_document() -> Value {
    let mut document = animated(read_case("lossy-convert"), "translation", "LINEAR", 3, &[0.0; 6]);
    document["meshes"][0]["primitives"][0]["attributes"]["_TEMPERATURE"] =
        add_floats(&mut document, 1, &[1.0; 4]).into();
    document["meshes"][0]["primitives"][0]["extras"] = json!({"part": 7});
    document["samplers"] = json!([{}]);
    document["skins"] = json!([{"joints": [0], "skeleton": 0}]);
    document["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 1, "extras": 2}}]);
    for list in LISTS {
        for (index, object) in document[list].as_array_mut().unwrap().iter_mut().enumerate() {
            object["name"] = format!("{list} {index}").into();
            object["extras"] = json!({"id": u64::MAX, "ratio": 0.1});
            object["extensions"]["ACME_link"] = json!({"node": 2});
        }
    }
    document["extensions"] = json!({"ACME_link": {"accessors": [3]}});
    document["extensionsUsed"].as_array_mut().unwrap().insert(0, "ACME_link".into());
    document
}

#[test]
fn convert_keeps_every_member_of_every_object() {
    let directory = TempDir::new().unwrap();
    for document in [read_case("lossy-convert"), read_case("georeferenced"), create_annotated_document()] {
        let input = write(&directory, "a.gltf", document.to_string());
        let output = phalanx(directory.path(), "convert a.gltf b.glb").output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        let path = directory.path().join("b.glb");
        let saved = document_of(&path);
        for (list, member) in ["buffers", "bufferViews"].iter().flat_map(|it| ["name", "extras"].map(|m| (it, m))) {
            for (index, object) in document[list].as_array().unwrap().iter().enumerate() {
                assert_eq!(saved[list][index][member], object[member], "{list} {index}");
            }
        }
        assert_eq!(remove_storage(saved), remove_storage(document));
        assert_eq!(render_gltf(fs::read(&path).unwrap()), render_gltf(fs::read(&input).unwrap()));
        assert!(path.metadata().unwrap().len() <= 2 * input.metadata().unwrap().len());
    }
}

#[test]
fn an_assigned_material_is_saved_with_the_custom_attributes_of_its_primitive() {
    let mut document = triangle();
    document["meshes"][0]["primitives"][0]["attributes"]["_TEMPERATURE"] =
        add_floats(&mut document, 1, &[1.0; 3]).into();
    let mut round_trip = RoundTrip::load(&document);
    let node = round_trip.get_node(1);
    let material = round_trip.fixture.scene.add_material(Material::unlit(Color::linear(0.0, 1.0, 0.0)));
    round_trip.fixture.scene.set_material(node, material).unwrap();
    let saved = round_trip.save_and_compare();
    let primitive = &saved["meshes"][saved["nodes"][1]["mesh"].as_u64().unwrap() as usize]["primitives"][0];
    let material = &saved["materials"][primitive["material"].as_u64().unwrap() as usize];
    assert_eq!(material["pbrMetallicRoughness"]["baseColorFactor"], json!([0.0, 1.0, 0.0, 1.0]));
    assert!(primitive["attributes"]["_TEMPERATURE"].is_u64(), "{primitive}");
}

#[test]
fn numbers_and_chunks_that_no_parser_models_survive() {
    let text = triangle().to_string().replacen('{', r#"{"extras":[123456789012345678901234567890,1e999],"#, 1);
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", &text);
    json_of(&mut phalanx(directory.path(), "convert a.gltf b.glb"));
    let mut glb = fs::read(directory.path().join("b.glb")).unwrap();
    assert!(String::from_utf8_lossy(&glb).contains("[123456789012345678901234567890,1e999]"));

    glb.extend(b"\x04\0\0\0ACMEdata");
    let length = glb.len() as u32;
    glb[8..12].copy_from_slice(&length.to_le_bytes());
    write(&directory, "b.glb", &glb);
    json_of(&mut phalanx(directory.path(), "convert b.glb c.glb"));
    assert_eq!(fs::read(directory.path().join("c.glb")).unwrap(), glb);
}

#[test]
fn overlapping_views_and_shared_accessors_are_stored_once() {
    let mut document = with(triangle(), "/buffers", json!([{"byteLength": 100_000, "uri": data_uri(&[0; 100_000])}]));
    document["bufferViews"] =
        (0..100).map(|i| json!({"buffer": 0, "byteOffset": 4 * i, "byteLength": 90_000})).collect();
    document["meshes"] = vec![document["meshes"][0].clone(); 100].into();
    let saved = RoundTrip::load(&document).save();
    assert_eq!((&saved["buffers"][0]["byteLength"], &saved["accessors"]), (&json!(90_396), &document["accessors"]));
}

#[test]
fn compressed_meshes_are_saved_uncompressed() {
    for document in [with_draco(|_| ()), with_meshopt("EXT_meshopt_compression", |_| ())] {
        let saved = RoundTrip::load(&with(document, "/accessors/0/name", "kept".into())).save_and_compare();
        assert!(!saved.to_string().contains("compression") && saved["accessors"][0]["name"] == "kept", "{saved}");
    }
}

#[test]
fn an_edit_changes_only_its_own_member() {
    let document = read_case("georeferenced");
    let mut trip = RoundTrip::load(&document);
    let [first, site] = [0, 2].map(|index| trip.get_node(index));
    let scene = &mut trip.fixture.scene;
    scene.translate(site, Vec3::Y).unwrap();
    scene.set_name(first, "renamed").unwrap();
    let expected = with(document, "/nodes/2/translation", json!([431250.37, 1.0, -5873400.2]));
    assert_eq!(remove_storage(trip.save()), remove_storage(with(expected, "/nodes/0/name", "renamed".into())));
}

#[test]
fn editing_a_light_or_camera_preserves_its_other_members_and_other_users() {
    let light = json!({"type": "spot", "name": "torch", "intensity": 683, "spot": {"extras": 1}});
    let projection = json!({"type": "perspective", "perspective": {"yfov": 0.5, "znear": 1.0, "aspectRatio": 2}});
    let document = with(
        with(create_triangle_with_light(light.clone()), "/cameras", json!([projection])),
        "/nodes/1/camera",
        0.into(),
    );
    let mut trip =
        RoundTrip::load(&with(document, "/nodes/0/extensions", json!({"KHR_lights_punctual": {"light": 0}})));
    let [camera, light_node] = [0, 1].map(|position| trip.get_child(1, position));
    trip.fixture.scene.set(camera, Camera::perspective(0.25).clip(1.0, f32::INFINITY)).unwrap();
    trip.fixture.scene.set(light_node, Light::spot(Color::WHITE, 0.0, 0.5)).unwrap();
    let saved = trip.save();
    assert_eq!(saved["nodes"].as_array().unwrap().len(), 2);
    assert_eq!(saved["cameras"], json!([with(projection, "/perspective/yfov", 0.25.into())]));
    let lights = &saved["extensions"]["KHR_lights_punctual"]["lights"];
    assert_eq!([&lights[0], &lights[1]["name"], &lights[1]["spot"]["extras"]], [&light, &json!("torch"), &json!(1)]);
}

fn create_morphed_instances() -> Value {
    let document = with(instanced(), "/meshes/0/primitives/0/targets", json!([{"POSITION": 0}]));
    with(animated(document, "weights", "LINEAR", 1, &[0.0, 1.0]), "/animations/0/channels/0/target/node", 1.into())
}

type Edit = fn(&mut Scene, NodeId, NodeId) -> Result<(), phalanx::SceneError>;

/// Each takes the file's node 1, which has the mesh, and that node's last descendant or else itself.
pub const EDITS: [Edit; 12] = [
    |_, _, _| Ok(()),
    |scene, _, leaf| scene.translate(leaf, [-1.0, 0.5, 0.0]),
    |scene, _, leaf| scene.set_visible(leaf, false),
    |scene, _, leaf| scene.remove(leaf),
    |scene, node, _| scene.remove(scene.parent(node)?.unwrap()),
    |scene, node, _| scene.set_tint(node, Color::hex(0x808080)),
    |scene, node, _| scene.set_opacity(node, 0.5),
    |scene, node, _| scene.set_origin(scene.parent(node)?.unwrap(), [0.5, 0.5, 0.0]),
    |scene, _, leaf| scene.set_geometry(leaf, Mesh::cube()),
    |scene, node, _| {
        let top = scene.ancestors(node)?.nth(1).unwrap();
        scene.set_position(top, [-1.0, 0.0, 0.0])
    },
    |scene, node, _| {
        let parent = scene.parent(node)?.unwrap();
        scene.reparent(node, scene.parent(parent)?.unwrap(), Keep::World)?;
        scene.remove(parent)
    },
    |scene, node, _| {
        let quad = scene.add_mesh(Mesh::quad());
        scene.spawn(node, Node::mesh(quad).at([-2.0, 2.0, 0.0])).map(drop)
    },
];

/// Applies every edit to every kind of document. Returns a directory for each, which holds `saved.glb`.
pub fn save_edited_documents() -> Vec<TempDir> {
    let unknown = with(create_rising_triangle(), "/extensionsUsed", json!(["ACME_x"]));
    let mut fixture = RenderFixture::new();
    let mut directories = Vec::new();
    for document in [create_rising_triangle(), unknown, create_morphed_instances(), changing_colour(), webp_textured()]
    {
        for edit in EDITS {
            let mut trip = RoundTrip::load_with(fixture, &document);
            let node = trip.get_node(1);
            let leaf = trip.fixture.scene.descendants(node).unwrap().last().unwrap_or(node);
            edit(&mut trip.fixture.scene, node, leaf).unwrap();
            trip.save_and_compare();
            fixture = trip.fixture;
            directories.push(trip.directory);
        }
    }
    directories
}

#[test]
fn every_edit_is_saved_with_the_same_image_and_animation() {
    assert_eq!(save_edited_documents().len(), 5 * EDITS.len());
}

#[test]
fn instances_stay_instances_and_their_attributes_are_kept_or_named() {
    let mut document = instanced();
    document["nodes"][1]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["_ID"] =
        add_floats(&mut document, 1, &[7.0, 8.0]).into();
    let mut trip = RoundTrip::load(&document);
    let instance = trip.get_child(1, 0);
    trip.fixture.scene.translate(instance, Vec3::Y).unwrap();
    let saved = trip.save_and_compare();
    assert_eq!(saved["nodes"].as_array().unwrap().len(), 2);
    assert_eq!(saved["nodes"][1]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["_ID"], 5);

    trip.fixture.scene.set_name(instance, "first").unwrap();
    let saved = Saver::default().like(&trip.model).save(&trip.fixture.scene, trip.model.top(), trip.get_path());
    assert!(saved.unwrap_err().to_string().contains("_ID"));
}

#[test]
fn the_last_of_duplicate_lists_is_saved() {
    let text = r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
        "nodes": [], "nodes": 5, "nodes": [{"name": "a"}]}"#;
    let (mut scene, directory) = (Scene::new(), TempDir::new().unwrap());
    let (root, path) = (scene.root(), directory.path().join("b.glb"));
    let model = gltf::load(&mut scene, root, write(&directory, "a.gltf", text)).unwrap();
    Saver::default().like(&model).save(&scene, model.top(), &path).unwrap();
    assert_eq!(document_of(&path)["nodes"], json!([{"name": "a"}]));
}

#[test]
fn unedited_nodes_of_a_large_document_keep_their_text() {
    // Every other node lies outside the default scene.
    let mut nodes = Vec::from_fn(2000, |index| format!(r#"{{ "translation": [1e0, 0, 0], "n\u0061me": "{index}" }}"#));
    let scenes = json!([{"nodes": Vec::from_iter((0..nodes.len()).step_by(2))}]);
    let text = format!(r#" {{"asset": {{"version": "2.0"}}, "scenes": {scenes}, "nodes": [{}]}}"#, nodes.join(","));
    let (mut scene, directory) = (Scene::new(), TempDir::new().unwrap());
    let root = scene.root();
    let model = gltf::load(&mut scene, root, write(&directory, "a.gltf", text)).unwrap();
    scene.set_name(model.nodes()[1000].unwrap(), "edited").unwrap();

    let mut bytes = Vec::new();
    Saver::default().like(&model).save_to(&scene, model.top(), &mut bytes).unwrap();
    nodes[1000] = r#"{"name":"edited","translation":[1e0, 0, 0]}"#.into();
    assert!(String::from_utf8_lossy(&bytes).contains(&format!(r#""nodes":[{}]"#, nodes.join(","))));
}

#[test]
fn removing_a_node_removes_what_only_it_used() {
    let mut document = read_case("lossy-convert");
    document = add_pointer_animation(document, "/materials/1/emissiveFactor", "LINEAR", 3, &[0.0; 6]);
    let mut trip = RoundTrip::load(&document);
    trip.fixture.scene.remove(trip.model.nodes()[0].unwrap()).unwrap();
    let saved = trip.save();
    let get_names = |list: &str| Vec::from_iter(saved[list].as_array().unwrap().iter().map(|it| it["name"].as_str()));
    assert_eq!(get_names("nodes"), [Some("unlit"), Some("glass")]);
    assert_eq!(get_names("materials"), [Some("unlit"), Some("unused"), None]);
    assert_eq!(get_names("images"), [Some("emission"), Some("unused")]);
    assert_eq!(saved["scenes"], json!([{"nodes": [0]}, {"name": "second", "nodes": [1]}]));
    let pointer = saved.pointer("/animations/0/channels/0/target/extensions/KHR_animation_pointer/pointer");
    assert_eq!(pointer.unwrap(), "/materials/0/emissiveFactor");
}

#[test]
fn a_new_clip_is_added_to_the_animations_that_were_there() {
    let matrix = json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1]);
    let mut trip = RoundTrip::load(&with(create_rising_triangle(), "/nodes/1/matrix", matrix));
    let clip = Clip::builder().name("new").position(Clip::TOP, Keys::linear([(0.0, Vec3::Y), (1.0, Vec3::X)]));
    let node = trip.get_node(1);
    trip.fixture.scene.play(node, &clip.build().unwrap(), Playback::once()).unwrap();
    let saved = trip.save();
    assert_eq!(
        [&saved["animations"][0], &saved["animations"][1]["name"]],
        [&create_rising_triangle()["animations"][0], &json!("new")]
    );
    assert_eq!(saved["nodes"][1], json!({"mesh": 0, "translation": [0.0, 1.0, 0.0]}));
}

#[test]
fn copies_of_a_model_keep_its_materials_attributes_and_images() {
    let directory = TempDir::new().unwrap();
    let mut document = with(read_case("lossy-convert"), "/scenes/0/nodes", json!([0, 2]));
    document["scenes"].as_array_mut().unwrap().pop();
    document["meshes"][0]["primitives"][0]["attributes"]["_ID"] = add_floats(&mut document, 1, &[1.0; 4]).into();
    write(&directory, "model.gltf", document.to_string());
    write(&directory, "log.csv", "time,id,x,y,z,color\n0,a,0,0,0,red\n0,b,3,0,0,blue\n");
    json_of(&mut phalanx(directory.path(), "convert log.csv a.glb --model model.gltf"));
    let saved = document_of(&directory.path().join("a.glb"));
    let count = |list: &str, text: &str| saved[list].to_string().matches(text).count();
    assert_eq!([count("materials", "transmissionFactor"), count("materials", "metallicRoughnessTexture")], [2, 2]);
    assert_eq!([count("meshes", "_ID"), count("images", "author"), count("accessors", "VEC2")], [2, 1, 2]);
    assert_eq!(count("extensionsUsed", "KHR_materials_transmission"), 1);
}

#[test]
fn a_subtree_takes_only_its_own_bytes_from_a_shared_view() {
    let mut document = triangle();
    let mut bytes = crate::gltf_files::triangle_bytes();
    bytes.extend(b"SECRET");
    document["buffers"] = json!([{"byteLength": bytes.len(), "uri": data_uri(&bytes)}]);
    document["bufferViews"][0]["byteLength"] = bytes.len().into();
    let mut trip = RoundTrip::load(&document);
    gltf::save(&trip.fixture.scene, trip.get_node(0), trip.get_path()).unwrap();
    let saved = fs::read(trip.get_path()).unwrap();
    assert!(!String::from_utf8_lossy(&saved).contains("SECRET"));
    let expected: Image = trip.fixture.render_and_read();
    assert_eq!(render_gltf(saved), expected);
}

#[test]
fn what_cannot_be_kept_fails_the_save_by_name() {
    let assert_rejected = |saver: Saver<'_>, trip: &RoundTrip, name: &str| {
        let save = |saver: &Saver<'_>| saver.save(&trip.fixture.scene, trip.model.top(), trip.get_path());
        let message = save(&saver).unwrap_err().to_string();
        assert!(message.contains(name) && !trip.get_path().exists(), "{message}");
        assert_eq!(save(&saver.skip_unsupported()).unwrap()[0].detail.as_deref(), Some(name));
    };
    // Without its document, an unknown extension's indices cannot be renumbered.
    for object in ["/nodes/1", "/meshes/0/primitives/0", "/materials/0"] {
        let trip = RoundTrip::load(&with(triangle(), &format!("{object}/extensions"), json!({"ACME_x": {"node": 0}})));
        assert_rejected(Saver::default(), &trip, "ACME_x");
        assert!(!document_of(&trip.get_path()).to_string().contains("ACME_x"));
    }
    let pointer = "/materials/0/emissiveFactor";
    let trip = RoundTrip::load(&add_pointer_animation(triangle(), pointer, "LINEAR", 3, &[0.0; 6]));
    assert_rejected(Saver::default().animation(trip.model.top(), &trip.model.animations()[0]), &trip, pointer);

    let trip = RoundTrip::load(&with(triangle(), "/extensions", json!({"ACME_audio": {"clips": [{"uri": "a.mp3"}]}})));
    assert_rejected(Saver::default().like(&trip.model), &trip, "a.mp3");

    let mut trip = RoundTrip::load(&with(triangle(), "/scenes", json!([{"nodes": [0]}, {"nodes": [0]}])));
    trip.fixture.scene.translate(trip.model.top(), Vec3::X).unwrap();
    assert_rejected(Saver::default().like(&trip.model), &trip, "scene 1");
}
