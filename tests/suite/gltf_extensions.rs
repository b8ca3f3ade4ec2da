//! glTF's extensions, on small files made here.

use std::f32::consts::PI;

use phalanx::{Image, Light, Playback, Scene};
use serde_json::{Value, json};

use crate::fixture::{BLACK, BLUE, GREEN, RED, RenderFixture, assert_light, at};
use crate::gltf_files::{data_uri, render_gltf, triangle, triangle_bytes, with};
use crate::gltf_motion::{add_floats, animated, load_into, play_at};

fn require_extension(document: Value, extension: &str) -> Value {
    with(document, "/extensionsRequired", json!([extension]))
}

fn render_at_time(document: &Value, time: f32) -> Image {
    let mut fixture = RenderFixture::new();
    play_at(&mut fixture.scene, document, time);
    fixture.render_and_read()
}

fn pointer_to(pointer: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
}

/// `document` with an animation that has keys at 1 and 3 seconds.
pub fn add_pointer_animation(
    document: Value,
    pointer: &str,
    interpolation: &str,
    width: usize,
    values: &[f32],
) -> Value {
    with(animated(document, "", interpolation, width, values), "/animations/0/channels/0/target", pointer_to(pointer))
}

/// A matte triangle, with a light on the same node.
pub fn create_triangle_with_light(light: Value) -> Value {
    let matte = json!({"pbrMetallicRoughness": {"metallicFactor": 0}, "extensions": {"KHR_materials_specular": {"specularFactor": 0}}});
    let document = with(
        with(triangle(), "/materials", json!([matte])),
        "/extensions",
        json!({"KHR_lights_punctual": {"lights": [light]}}),
    );
    with(document, "/nodes/1/extensions", json!({"KHR_lights_punctual": {"light": 0}}))
}

#[test]
fn lights_are_in_lux_and_are_dimmed_only_if_they_would_overexpose() {
    for (lux, exposure, shown) in [(0.5 * PI, 1.0, 0.125), (683.0, 1.5 * PI / 683.0, 0.375)] {
        let mut fixture = RenderFixture::dark();
        let document =
            create_triangle_with_light(json!({"type": "directional", "intensity": lux, "color": [1, 0.25, 0]}));
        assert!((load_into(&mut fixture.scene, &document).unwrap().exposure() / exposure - 1.0).abs() < 1e-5);
        assert_light(at(&fixture.render_and_read(), 1.5, 0.5), [f32::min(4.0 * shown, 1.0), shown, 0.0]);

        let (directory, holder) = (tempfile::tempdir().unwrap(), phalanx::Node::group().visible(false));
        let (path, holder) = (
            crate::files::write(&directory, "a.gltf", document.to_string()),
            fixture.scene.spawn_detached(holder).unwrap(),
        );
        let unseen = phalanx::gltf::load(&mut fixture.scene, holder.top(), path).unwrap();
        assert!((unseen.exposure() / exposure - 1.0).abs() < 1e-5, "wherever it is loaded");
    }

    let far_off = |light: Value, z: f32, visible: bool| {
        let extensions = json!({"KHR_lights_punctual": {"light": 0}, "KHR_node_visibility": {"visible": visible}});
        let mut document = with(
            with(create_triangle_with_light(light), "/nodes/1/extensions", json!({})),
            "/scenes/0/nodes",
            json!([0, 2]),
        );
        document["nodes"].as_array_mut().unwrap().push(json!({"translation": [2, 1, z], "extensions": extensions}));
        load_into(&mut Scene::new(), &document).unwrap().exposure() < 1.0
    };
    let spot = json!({"type": "spot", "intensity": 1e6});
    let dimmed =
        [far_off(spot.clone(), 9.0, true), far_off(spot.clone(), 9.0, false), far_off(spot.clone(), -9.0, true)];
    assert!(dimmed == [true, false, false] && !far_off(with(spot, "/range", 3.into()), 9.0, true));

    let mut scene = Scene::new();
    let model = load_into(
        &mut scene,
        &create_triangle_with_light(json!({"type": "spot", "range": 7, "spot": {"outerConeAngle": 0.5}})),
    )
    .unwrap();
    let light = scene.children(model.nodes()[1].unwrap()).unwrap().next().unwrap();
    assert_eq!(scene.get(light), Ok(Light::spot(phalanx::Color::WHITE * PI.recip(), 0.0, 0.5).range(7.0)));
    let message = load_into(&mut scene, &create_triangle_with_light(json!({"type": "area"}))).unwrap_err().to_string();
    assert!(message.contains(r#"node 1: light 0: "area" is not a type of light"#), "{message}");
}

#[test]
fn emissive_strength_multiplies_the_factor() {
    let extensions = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 4}});
    let document = with(triangle(), "/materials", json!([{"emissiveFactor": [0.1, 0, 0], "extensions": extensions}]));
    let mut fixture = RenderFixture::dark();
    load_into(&mut fixture.scene, &document).unwrap();
    assert_light(at(&fixture.render_and_read(), 1.5, 0.5), [0.4, 0.0, 0.0]);
}

pub fn instanced() -> Value {
    let mut document = triangle();
    let moves = add_floats(&mut document, 3, &[0.0, 0.0, 0.0, -3.0, -1.0, 0.0]);
    let turns = add_floats(&mut document, 4, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    let scales = add_floats(&mut document, 3, &[0.4, 0.4, 0.4, 1.0, 1.0, 1.0]);
    let attributes = json!({"TRANSLATION": moves, "ROTATION": turns, "SCALE": scales});
    with(document, "/nodes/1/extensions", json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}}))
}

#[test]
fn instances_are_relative_to_their_node_and_drawn_by_one_call() {
    let mut fixture = RenderFixture::new();
    load_into(&mut fixture.scene, &require_extension(instanced(), "EXT_mesh_gpu_instancing")).unwrap();
    let image = fixture.render_and_read();
    assert_eq!([[1.2, 0.2], [1.5, 0.5], [-2.5, -1.5]].map(|[x, y]| at(&image, x, y)), [RED, BLACK, RED]);
    assert_eq!((fixture.stats.drawn, fixture.stats.batches), (2, 1));
    let uneven = with(instanced(), "/accessors/2/count", 1.into());
    assert!(load_into(&mut fixture.scene, &uneven).unwrap_err().to_string().contains("differ in length"));
}

/// The red triangle turns blue, beside a green one of the same mesh that does not.
pub fn changing_colour() -> Value {
    let mut document = triangle();
    let below = add_floats(&mut document, 3, &[0.0, -3.0, 0.0, 2.0, -3.0, 0.0, 0.0, -1.0, 0.0]);
    let green = with(document["materials"][0].clone(), "/pbrMetallicRoughness/baseColorFactor", json!([0, 1, 0, 1]));
    document["materials"].as_array_mut().unwrap().push(green);
    document["meshes"][0]["primitives"]
        .as_array_mut()
        .unwrap()
        .push(json!({"attributes": {"POSITION": below}, "material": 1}));
    add_pointer_animation(
        document,
        "/materials/0/pbrMetallicRoughness/baseColorFactor",
        "LINEAR",
        4,
        &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0],
    )
}

#[test]
fn pointers_drive_poses_visibility_and_one_materials_colour() {
    let moving =
        add_pointer_animation(triangle(), "/nodes/0/translation", "LINEAR", 3, &[1.0, 0.0, 0.0, -3.0, 0.0, 0.0]);
    assert_eq!(at(&render_at_time(&require_extension(moving, "KHR_animation_pointer"), 2.0), -0.5, 0.5), RED);
    let blinking =
        add_pointer_animation(triangle(), "/nodes/0/extensions/KHR_node_visibility/visible", "STEP", 1, &[1.0, 0.0]);
    assert_eq!([2.9, 3.0].map(|time| at(&render_at_time(&blinking, time), 1.5, 0.5)), [RED, BLACK]);

    // The alpha counts only where the material blends.
    let image = render_at_time(&changing_colour(), 3.0);
    assert_eq!([at(&image, 1.5, 0.5), at(&image, 1.5, -2.5)], [BLUE, GREEN]);
    assert_eq!(at(&render_gltf(changing_colour().to_string()), 1.5, 0.5), RED);
    assert_light(
        at(&render_at_time(&with(changing_colour(), "/materials/0/alphaMode", "BLEND".into()), 2.0), 1.5, 0.5),
        [0.25, 0.0, 0.25],
    );
}

#[test]
fn unknown_optional_extensions_are_skipped_and_reported() {
    let document = add_pointer_animation(triangle(), "/cameras/0/perspective/yfov", "LINEAR", 1, &[1.0, 2.0]);
    let document = with(
        with(document, "/extensionsUsed", json!(["ACME_\u{1b}x"])),
        "/nodes/1/extensions",
        json!({"ACME_\u{1b}x": [1]}),
    );
    let model = load_into(&mut Scene::new(), &document).unwrap();
    assert!(
        model.omitted()[0] == "ACME_\\u{1b}x" && model.omitted()[1].starts_with("animation of other"),
        "{:?}",
        model.omitted()
    );
}

#[test]
fn morphs_and_instance_attributes_that_are_not_read_are_named() {
    let document = with(instanced(), "/meshes/0/primitives/0/targets", json!([{"TANGENT": 0}]));
    let document = with(document, "/nodes/1/extensions/EXT_mesh_gpu_instancing/attributes/_ID", json!(2));
    let model = load_into(&mut Scene::new(), &document).unwrap();
    assert_eq!(
        model.omitted(),
        ["morphs of other things than positions and normals", "further attributes of instances"]
    );
}

#[test]
fn pointers_to_single_weights_each_keep_their_own_times_and_interpolation() {
    let lanes: [(usize, &str, &[f32], &[f32]); 3] = [
        (0, "STEP", &[0.5, 1.5, 2.5], &[0.0, 1.0, 0.25]),
        (2, "LINEAR", &[1.0, 3.0], &[1.0, -1.0]),
        (5, "CUBICSPLINE", &[0.0, 2.0], &[0.0, 0.0, 3.0, -1.0, 1.0, 0.0]),
    ];
    let mut document = with(triangle(), "/meshes/0/primitives/0/targets", vec![json!({"POSITION": 0}); 6].into());
    document["meshes"][0]["weights"] = json!([0, 0.75, 0, 0, 0, 0]);
    let (mut samplers, mut channels) = (Vec::new(), Vec::new());
    for (weight, interpolation, times, values) in lanes {
        let [input, output] = [times, values].map(|floats| add_floats(&mut document, 1, floats));
        channels.push(json!({"sampler": samplers.len(), "target": pointer_to(&format!("/nodes/1/weights/{weight}"))}));
        samplers.push(json!({"input": input, "output": output, "interpolation": interpolation}));
    }
    let (document, mut scene) =
        (with(document, "/animations", json!([{"samplers": samplers, "channels": channels}])), Scene::new());
    let model = load_into(&mut scene, &document).unwrap();
    for time in (0..=28_u8).map(|eighths| f32::from(eighths) / 8.0) {
        scene.play(model.top(), &model.animations()[0], Playback::once().at(time)).unwrap();
        let (step, s) = ([0.0, 1.0, 0.25][usize::from(time >= 1.5) + usize::from(time >= 2.5)], (time / 2.0).min(1.0));
        let spline = 6.0 * (s * s * s - 2.0 * s * s + s) + (3.0 * s * s - 2.0 * s * s * s) - 2.0 * (s * s * s - s * s);
        let expected = [step, 0.75, (2.0 - time).clamp(-1.0, 1.0), 0.0, 0.0, spline];
        let found = scene.morph_weights(model.nodes()[1].unwrap()).unwrap();
        assert!((0..6).all(|i| (found[i] - expected[i]).abs() < 1e-5), "{found:?} at {time}");
    }
    let beyond = with(document, "/animations/0/channels/0/target", pointer_to("/nodes/1/weights/6"));
    assert!(load_into(&mut scene, &beyond).unwrap_err().to_string().ends_with("node 1 has no morph weight 6"));
}

pub fn webp_textured() -> Value {
    let mut webp = Vec::new();
    image::codecs::webp::WebPEncoder::new_lossless(&mut webp)
        .encode(&GREEN, 1, 1, image::ExtendedColorType::Rgba8)
        .unwrap();
    let mut document = with(triangle(), "/images", json!([{"uri": data_uri(&webp)}]));
    document["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_2"] = add_floats(&mut document, 2, &[0.5; 6]).into();
    document["textures"] = json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}]);
    with(document, "/materials/0/pbrMetallicRoughness", json!({"baseColorTexture": {"index": 0, "texCoord": 2}}))
}

#[test]
fn a_webp_texture_shows_on_any_set_of_uvs() {
    assert_eq!(at(&render_gltf(require_extension(webp_textured(), "EXT_texture_webp").to_string()), 1.5, 0.5), GREEN);
}

pub fn with_meshopt(name: &str, damage: impl Fn(&mut Vec<u8>)) -> Value {
    use meshoptimizer_rs::codec::{VertexEncoding, encode_vertex_buffer};
    let encoding = VertexEncoding::new(name.starts_with("KHR").into(), 2).unwrap();
    let mut packed = encode_vertex_buffer(&triangle_bytes(), 10, 4, encoding, &mut Default::default()).unwrap();
    damage(&mut packed);
    let buffers = json!([{"byteLength": 40}, {"byteLength": packed.len(), "uri": data_uri(&packed)}]);
    let view =
        json!({name: {"buffer": 1, "byteLength": packed.len(), "byteStride": 4, "count": 10, "mode": "ATTRIBUTES"}});
    require_extension(with(with(triangle(), "/buffers", buffers), "/bufferViews/0/extensions", view), name)
}

pub fn with_draco(damage: impl Fn(&mut Vec<u8>)) -> Value {
    use draco_core::{
        DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute,
    };
    let (mut mesh, mut positions) = (Mesh::new(), PointAttribute::new());
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 3);
    positions.buffer_mut().write(0, &triangle_bytes()[..36]);
    mesh.add_attribute(positions);
    mesh.add_face([0_u32, 1, 2].map(Into::into));
    let (mut encoder, mut packed) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut packed).unwrap();
    let mut packed = packed.data().to_vec();
    damage(&mut packed);

    let mut document = with(triangle(), "/buffers", json!([{"byteLength": packed.len(), "uri": data_uri(&packed)}]));
    document["bufferViews"][0]["byteLength"] = packed.len().into();
    (document["accessors"][0]["bufferView"], document["accessors"][1]["bufferView"]) = (Value::Null, Value::Null);
    let draco = json!({"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}});
    require_extension(with(document, "/meshes/0/primitives/0/extensions", draco), "KHR_draco_mesh_compression")
}

#[test]
fn compressed_meshes_render_like_uncompressed_ones() {
    let expected = render_gltf(triangle().to_string());
    for document in [
        with_meshopt("EXT_meshopt_compression", |_| ()),
        with_meshopt("KHR_meshopt_compression", |_| ()),
        with_draco(|_| ()),
    ] {
        assert_eq!(render_gltf(document.to_string()), expected);
    }
}

#[test]
fn corrupt_compressed_data_is_an_error_that_names_its_location() {
    let cut = |bytes: &mut Vec<u8>| bytes.truncate(bytes.len() / 2);
    let packed = || with_meshopt("EXT_meshopt_compression", |_| ());
    let huge = with(packed(), "/bufferViews/0/extensions/EXT_meshopt_compression/count", json!(4e9));
    let cases = [
        (with_meshopt("EXT_meshopt_compression", cut), "buffer view 0: its meshopt data"),
        (with_draco(cut), "mesh 0: primitive 0: its Draco data"),
        (huge, "the limit of 512 MiB"),
        (with(packed(), "/bufferViews/0/byteLength", json!(44)), "it should hold 44 bytes"),
    ];
    let error = load_into(&mut Scene::new(), &with_draco(cut)).unwrap_err();
    assert!(std::error::Error::source(&error).unwrap().is::<draco_core::DracoError>());
    for (document, cause) in cases {
        let message = load_into(&mut Scene::new(), &document).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
