//! The glTF reader, on small files made here.

use std::fs;
use std::path::Path;

use base64::Engine;
use phalanx::glam::Vec3;
use phalanx::gltf::{self, ErrorKind, Loader};
use phalanx::{Image, Kind, Scene};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::files::{format_error_chain, write};
#[cfg(target_os = "linux")]
use crate::files::{get_error_with_memory_limit, pgm};
use crate::fixture::{BLACK, GREEN, RED, RenderFixture, at, count_covered_pixels};

pub fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes))
}

pub fn triangle_bytes() -> Vec<u8> {
    let positions = [0.0_f32, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 2.0, 0.0];
    [bytemuck::cast_slice(&positions), &[0, 1, 2, 0][..]].concat()
}

/// An unlit red triangle, under a parent at x = 1.
pub fn triangle() -> Value {
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "parent", "translation": [1, 0, 0], "children": [1]}, {"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}, "extensions": {"KHR_materials_unlit": {}}}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5121, "count": 3, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 40}],
        "buffers": [{"byteLength": 40, "uri": data_uri(&triangle_bytes())}],
    })
}

/// `document` with the member at `pointer` set to `value`.
pub fn with(mut document: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    document.pointer_mut(parent).unwrap()[key] = value;
    document
}

fn glb() -> Vec<u8> {
    let mut json = with(triangle(), "/buffers", json!([{"byteLength": 40}])).to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    [
        b"glTF",
        &word(2),
        &word(json.len() + 68),
        &word(json.len()),
        b"JSON",
        &json[..],
        &word(40),
        b"BIN\0",
        &triangle_bytes(),
    ]
    .concat()
}

fn load_file(loader: &Loader, path: &Path) -> Result<(Scene, gltf::Model), gltf::Error> {
    let mut scene = Scene::new();
    let root = scene.root();
    let model = loader.load(&mut scene, root, path).inspect_err(|_| assert_eq!(scene.node_count(), 1))?;
    Ok((scene, model))
}

fn load(bytes: impl AsRef<[u8]>) -> Result<(Scene, gltf::Model), gltf::Error> {
    load_file(&Loader::default(), &write(&TempDir::new().unwrap(), "model.gltf", bytes))
}

pub fn render_gltf(bytes: impl AsRef<[u8]>) -> Image {
    let mut fixture = RenderFixture::new();
    let root = fixture.scene.root();
    gltf::load(&mut fixture.scene, root, write(&TempDir::new().unwrap(), "model.gltf", bytes)).unwrap();
    fixture.render_and_read()
}

#[test]
fn a_file_is_drawn_with_its_hierarchy_and_colour_however_it_was_saved() {
    let expected = render_gltf(triangle().to_string());
    assert_eq!([at(&expected, 1.5, 0.5), at(&expected, 0.5, 0.5)], [RED, BLACK]);
    let from_notepad = format!("\u{feff}{triangle:#}\n", triangle = triangle()).replace('\n', "\r\n");
    let with_decimals = triangle().to_string().replace(r#""count":3"#, r#""count":3.0"#);
    let with_twins = triangle().to_string().replace(r#""mesh":0"#, r#""mesh":7,"mesh":0"#);
    let with_uri = |uri: String| with(triangle(), "/buffers/0/uri", uri.into()).to_string().into();
    let escaped: String = triangle_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    let wrapped =
        data_uri(&triangle_bytes()).replace("data:", " DATA:").replace("AAAA", "AA\r\nAA").replace('=', "%3D");
    let uris = [format!("data:application/gltf-buffer,{escaped}"), wrapped].map(with_uri);
    for file in [glb(), from_notepad.into(), with_decimals.into(), with_twins.into()].into_iter().chain(uris) {
        assert_eq!(render_gltf(file), expected);
    }
}

#[test]
fn a_scene_with_a_name_and_no_nodes_loads() {
    let (scene, model) = load(r#"{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"name": "Scene"}]}"#).unwrap();
    assert_eq!(scene.name(model.top()), Ok(Some("Scene")));
    assert_eq!(scene.children(model.top()).unwrap().count(), 0);
}

#[test]
fn quantized_positions_are_decoded() {
    let positions: [i16; 12] = [0, 0, 0, 0, 32767, 0, 0, 0, 0, -32768, 16384, 0];
    for (normalized, min, max) in
        [(false, [0.0, -32768.0, 0.0], [32767.0, 0.0, 16384.0]), (true, [0.0, -1.0, 0.0], [1.0, 0.0, 0.5])]
    {
        let document = json!({
            "asset": {"version": "2.0"},
            "extensionsRequired": ["KHR_mesh_quantization"],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5122, "normalized": normalized, "count": 3, "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": 24, "byteStride": 8}],
            "buffers": [{"byteLength": 24, "uri": data_uri(bytemuck::cast_slice(&positions))}],
        });
        let (scene, model) = load(document.to_string()).unwrap();
        let bounds = scene.bounds(model.top()).unwrap().unwrap();
        assert!(bounds.min().abs_diff_eq(Vec3::from(min), 1e-4) && bounds.max().abs_diff_eq(Vec3::from(max), 1e-4));
    }
}

#[test]
fn sparse_values_replace_the_zeros_of_an_accessor_with_no_view() {
    let indices = json!({"bufferView": 0, "byteOffset": 37, "componentType": 5121});
    let sparse = json!({"count": 2, "indices": indices, "values": {"bufferView": 0, "byteOffset": 12}});
    let document = with(with(triangle(), "/accessors/0/bufferView", Value::Null), "/accessors/0/sparse", sparse);
    assert_eq!(render_gltf(document.to_string()), render_gltf(triangle().to_string()));
}

#[test]
fn primitives_that_share_a_long_accessor_store_only_their_own_vertices() {
    // Copied whole for each primitive, these vertices would pass the limit on a load.
    let mut document = triangle();
    let mut bytes = triangle_bytes();
    bytes.resize(12 * 100_000, 0);
    document["buffers"] = json!([{"byteLength": bytes.len(), "uri": data_uri(&bytes)}]);
    (document["bufferViews"][0]["byteLength"], document["accessors"][0]["count"]) =
        (bytes.len().into(), 100_000.into());
    let primitive = json!({"attributes": {"POSITION": 0, "NORMAL": 0}, "indices": 1, "material": 0});
    document["meshes"][0]["primitives"] = vec![primitive; 2000].into();
    assert_eq!(render_gltf(document.to_string()), render_gltf(triangle().to_string()));
}

#[test]
fn strips_and_fans_face_the_front() {
    for (mode, corners) in
        [(5, [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0], [2.0, 2.0]]), (6, [[0.0, 0.0], [2.0, 0.0], [2.0, 2.0], [0.0, 2.0]])]
    {
        let positions: [[f32; 3]; 4] = corners.map(|[x, y]| [x, y, 0.0]);
        let mut document =
            with(triangle(), "/meshes/0/primitives", json!([{"attributes": {"POSITION": 0}, "mode": mode}]));
        document["buffers"] = json!([{"byteLength": 48, "uri": data_uri(bytemuck::cast_slice(&positions))}]);
        (document["bufferViews"][0]["byteLength"], document["accessors"][0]["count"]) = (48.into(), 4.into());
        assert_eq!(count_covered_pixels(&render_gltf(document.to_string())), 32 * 32, "mode {mode}");
    }
}

#[test]
fn a_base_colour_texture_is_mapped_by_its_uvs_and_their_transform() {
    let directory = TempDir::new().unwrap();
    let png = directory.path().join("texels.png");
    Image::new([2, 1], [RED, GREEN].concat()).unwrap().save(&png).unwrap();
    let mut document = with(triangle(), "/meshes/0/primitives/0/attributes/TEXCOORD_0", 2.into());
    // The positions' x and y serve as UVs.
    let uvs = json!({"bufferView": 1, "componentType": 5126, "count": 3, "type": "VEC2"});
    document["accessors"].as_array_mut().unwrap().push(uvs);
    document["bufferViews"].as_array_mut().unwrap().push(json!({"buffer": 0, "byteLength": 36, "byteStride": 12}));
    document["images"] = json!([{"uri": data_uri(&fs::read(png).unwrap())}]);
    (document["textures"], document["samplers"]) = (json!([{"source": 0, "sampler": 0}]), json!([{"magFilter": 9728}]));
    for (offset, expected) in [(0.0, [RED, GREEN]), (0.5, [GREEN, RED])] {
        let texture = json!({"index": 0, "extensions": {"KHR_texture_transform": {"offset": [offset, 0]}}});
        document["materials"][0]["pbrMetallicRoughness"] = json!({"baseColorTexture": texture});
        let image = render_gltf(document.to_string());
        assert_eq!([at(&image, 1.25, 0.25), at(&image, 1.75, 0.25)], expected);
    }
}

#[test]
fn a_camera_beside_a_mesh_becomes_its_child() {
    let projection = json!([{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 1}}]);
    let (scene, model) =
        load(with(with(triangle(), "/cameras", projection), "/nodes/1/camera", 0.into()).to_string()).unwrap();
    let camera = model.cameras()[0].unwrap();
    assert_eq!(scene.kind(camera), Ok(Kind::Camera(phalanx::Camera::perspective(0.5).clip(1.0, f32::INFINITY))));
    assert_eq!(scene.parent(camera), Ok(model.nodes()[1]));
}

#[test]
fn an_invalid_file_gets_an_error_that_names_the_location_and_the_cause() {
    let viewless = |shape, code| json!({"componentType": code, "count": 4e9, "type": shape});
    let cases = [
        ("/asset/version", json!("1.0"), r#"its version is "1.0""#),
        ("/extensionsRequired", json!(["EXT_\u{1b}[2J"]), r#"it requires "EXT_\u{1b}[2J""#),
        ("/asset/minVersion", json!("2.1"), r#"it needs glTF "2.1""#),
        ("/nodes", json!([[]]), "expected an object"),
        (
            "/cameras",
            json!([{"type": "orthographic", "perspective": {"yfov": 1, "znear": 1}}]),
            "camera 0: it has no projection",
        ),
        ("/cameras", json!([{"perspective": {"yfov": 1e60, "znear": 1}}]), "camera 0: its projection is not finite"),
        ("/scene", json!(3), "there is no scene 3"),
        ("/scenes/0/nodes", json!([0, 0]), "scene 0: it lists node 0 twice"),
        ("/scenes/0/nodes", json!([1]), "scene 0: it lists node 1, which is a child of node 0"),
        ("/nodes/1/children", json!([0]), "the ancestors of node 0 form a cycle"),
        ("/nodes/1/children", json!([1]), "node 1 is a child of both node 0 and node 1"),
        ("/nodes/1/children", json!([9]), "node 1: there is no node 9"),
        ("/nodes/1/mesh", json!(4), "node 1: there is no mesh 4"),
        ("/nodes/1/mesh", json!(-1), "expected a whole number"),
        ("/nodes/1/rotation", json!([0, 0, 0, 0]), "node 1: cannot add it to the scene: invalid `rotation`: Quat(0.0,"),
        (
            "/nodes/1/translation",
            json!([1e60, 0, 0]),
            "node 1: cannot add it to the scene: invalid `position`: Vec3(inf,",
        ),
        ("/meshes/0/primitives/0/mode", json!(7), "mesh 0: primitive 0: 7 is not a primitive mode"),
        (
            "/accessors/0/count",
            json!(2),
            "mesh 0: primitive 0: invalid geometry: index 2 is past the last of 2 vertices",
        ),
        ("/accessors/0/count", json!(4), "accessor 0: it runs past the end of buffer view 0"),
        ("/accessors", json!([viewless("VEC3", 5126), viewless("SCALAR", 5121)]), "the limit of 512 MiB for files of"),
        ("/animations", json!([{"samplers": [{"input": 1, "output": 9}]}]), "animation 0: there is no accessor 9"),
        ("/nodes", json!([{}, {"camera": 0}]), "node 1: there is no camera 0"),
        ("/accessors/0/type", json!("VEC2"), r#"accessor 0: its type is "VEC2" where VEC3 is needed"#),
        ("/accessors/1/componentType", json!(5120), "accessor 1: indices must be unsigned integers"),
        ("/bufferViews/0/byteLength", json!(41), "buffer view 0: it runs past the end of its buffer"),
        ("/buffers/0/byteLength", json!(41), "buffer 0: it should hold 41 bytes, but has only 40"),
        ("/buffers/0/uri", json!("missing.bin"), "missing.bin"),
        ("/buffers/0/uri", json!("https://example.com/a.bin"), "is a URL"),
    ];
    for (pointer, value, cause) in cases {
        let message = format_error_chain(load(with(triangle(), pointer, value).to_string()).unwrap_err());
        assert!(message.contains("model.gltf") && message.contains(cause), "{pointer}: {message}");
    }
}

#[test]
fn a_message_names_only_the_first_of_very_many_extensions() {
    let error = load(with(triangle(), "/extensionsRequired", vec!["ACME"; 9999].into()).to_string()).unwrap_err();
    assert_eq!(error.to_string().matches("ACME").count(), 50);
}

#[test]
fn a_file_reads_outside_its_directory_only_when_allowed() {
    let directory = TempDir::new().unwrap();
    let shared = write(&directory, "shared data.bin", triangle_bytes());
    let mut uris = vec!["../shared%20data.bin", "..\\shared data.bin", shared.to_str().unwrap()];
    #[cfg(unix)]
    {
        fs::create_dir(directory.path().join("models")).unwrap();
        std::os::unix::fs::symlink(&shared, directory.path().join("models/link.bin")).unwrap();
        uris.push("link.bin");
    }
    for uri in uris {
        let path = write(&directory, "models/a.gltf", with(triangle(), "/buffers/0/uri", uri.into()).to_string());
        assert_eq!(load_file(&Loader::default(), &path).unwrap_err().kind(), ErrorKind::OutsideRoot, "{uri}");
        load_file(&Loader::default().root(directory.path()), &path).unwrap();
    }
}

#[test]
fn a_truncated_file_is_rejected() {
    let whole = glb();
    assert!((0..whole.len()).all(|length| load(&whole[..length]).is_err()));
}

/// The triangle, with `count` images of `bytes` in as many materials.
#[cfg(target_os = "linux")]
fn textured(bytes: &[u8], count: usize) -> Value {
    let mut document = with(triangle(), "/images", vec![json!({"uri": data_uri(bytes)}); count].into());
    document["textures"] = (0..count).map(|index| json!({"source": index})).collect();
    with(document, "/materials", (0..count).map(|index| json!({"emissiveTexture": {"index": index}})).collect())
}

#[test]
#[cfg(target_os = "linux")]
fn thousands_of_triangles_at_one_point_load_though_they_need_tangents() {
    let pile = [&triangle_bytes()[..36], &[0, 1, 2].repeat(30_000)].concat();
    let pixel = textured((pgm(1) + "x").as_bytes(), 1);
    let mut document = with(pixel, "/materials", json!([{"normalTexture": {"index": 0}}]));
    document["buffers"] = json!([{"byteLength": pile.len(), "uri": data_uri(&pile)}]);
    (document["bufferViews"][0]["byteLength"], document["accessors"][1]["count"]) = (pile.len().into(), 90_000.into());
    document["accessors"].as_array_mut().unwrap().push(json!({"componentType": 5126, "count": 3, "type": "VEC2"}));
    let primitive = &mut document["meshes"][0]["primitives"][0];
    (primitive["material"], primitive["attributes"]["TEXCOORD_0"]) = (0.into(), 2.into());
    let (mut scene, model) = load(document.to_string()).unwrap();
    let mesh = scene.mesh(model.meshes()[0].unwrap()).unwrap().clone();
    assert_eq!(mesh.triangle_count(), 30_000);
    // With a UV set that the file lacks, it is saved from its own vertices.
    let texture = phalanx::Texture::new(Image::new([1, 1], vec![255; 4]).unwrap()).second_uvs();
    let material = phalanx::Material::default().texture(texture);
    scene.set_geometry(model.nodes()[1].unwrap(), mesh.material(material)).unwrap();
    let directory = TempDir::new().unwrap();
    gltf::save(&scene, model.top(), directory.path().join("a.glb")).unwrap();
    assert!(String::from_utf8_lossy(&fs::read(directory.path().join("a.glb")).unwrap()).contains("TANGENT"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_decompression_bomb_is_rejected_within_a_memory_limit() {
    use crate::gltf_extensions::{instanced, with_draco, with_meshopt};

    let claiming = |mut document: Value, accessors: &[usize], count: u32| {
        for &index in accessors {
            let accessor = &mut document["accessors"][index];
            (accessor["bufferView"], accessor["count"]) = (Value::Null, count.into());
        }
        document
    };
    let sparse = json!({"count": 1, "indices": {"bufferView": 0, "componentType": 5121}, "values": {"bufferView": 0}});
    let meshopt = "/bufferViews/0/extensions/EXT_meshopt_compression/count";
    let mut png = Vec::new();
    image::GrayImage::new(1024, 1024).write_to(&mut std::io::Cursor::new(&mut png), image::ImageFormat::Png).unwrap();
    let mut shared_image = textured(&[], 1000);
    shared_image["images"] = vec![json!({"uri": "black.png"}); 1000].into();
    let large = claiming(triangle(), &[0, 1], 30_000);
    // Primitives with the same attributes would share their vertices.
    let create_distinct_mesh =
        |index| with(large["meshes"][0].clone(), &format!("/primitives/0/attributes/_{index}"), 0.into());
    let documents = [
        claiming(triangle(), &[0, 1], 9_000_000),
        with(claiming(triangle(), &[0], 90_000_000), "/accessors/0/sparse", sparse),
        claiming(with_draco(|_| ()), &[0, 1], 90_000_000),
        with(with_meshopt("EXT_meshopt_compression", |_| ()), meshopt, json!(3e8)),
        claiming(instanced(), &[2, 3, 4], 3_000_000),
        with(large.clone(), "/meshes/0/primitives/0/targets", vec![json!({}); 1000].into()),
        with(large.clone(), "/meshes", (0..1000).map(create_distinct_mesh).collect()),
        textured(pgm(16_000).as_bytes(), 1),
        textured(pgm(4_000_000_000).as_bytes(), 1),
        shared_image,
    ];
    let directory = TempDir::new().unwrap();
    write(&directory, "black.png", png);
    for (index, document) in documents.iter().enumerate() {
        let message = get_error_with_memory_limit(2000, &write(&directory, "a.gltf", document.to_string()));
        assert!(message.contains("pass the limit of"), "{index}: {message}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn json_that_would_parse_to_more_than_the_size_limit_is_rejected() {
    let directory = TempDir::new().unwrap();
    let text = format!(r#"{{"asset": {{"version": "2.0"}}, "materials": [{}{{}}]}}"#, "{},".repeat(9_000_000));
    let message = get_error_with_memory_limit(2000, &write(&directory, "a.gltf", text));
    assert!(message.contains("pass the limit of 4 GiB"), "{message}");
}
