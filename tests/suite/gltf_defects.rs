//! Files with exporters' small defects load with a warning, and files cannot read what is hidden.

use phalanx::gltf::{self, ErrorKind, Loader, Saver};
use phalanx::{Image, Scene};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::phalanx;
use crate::files::{format_error_chain, write};
use crate::fixture::{RED, RenderFixture, at};
use crate::gltf_extensions::webp_textured;
use crate::gltf_files::{render_gltf, triangle, triangle_bytes, with};
use crate::gltf_motion::{add_floats, load_into};
use crate::image_correctness::{get_case_path, render_case};

fn load_omitted(document: &Value) -> Vec<String> {
    load_into(&mut Scene::new(), document).unwrap().omitted().to_vec()
}

fn with_attribute(mut document: Value, name: &str, width: usize, values: &[f32]) -> Value {
    document["meshes"][0]["primitives"][0]["attributes"][name] = add_floats(&mut document, width, values).into();
    document
}

fn create_lit_triangle() -> Value {
    with(triangle(), "/materials", json!([{"pbrMetallicRoughness": {"metallicFactor": 0}}]))
}

#[test]
fn defective_normals_are_computed_from_their_triangles() {
    let expected = render_gltf(create_lit_triangle().to_string());
    for defect in [f32::NAN, f32::INFINITY, 0.0] {
        let normals = [0.0, 0.0, 1.0, defect, 0.0, 0.0, 0.0, 0.0, 1.0];
        let document = with_attribute(create_lit_triangle(), "NORMAL", 3, &normals);
        assert_eq!(load_omitted(&document), ["non-finite or zero normals of mesh 0, primitive 0"]);
        assert_eq!(render_gltf(document.to_string()), expected);
    }
}

#[test]
fn other_non_finite_attributes_are_replaced_and_named() {
    let smooth = || with_attribute(triangle(), "NORMAL", 3, &[0.0, 0.0, 1.0].repeat(3));
    for (name, width, description) in [("TANGENT", 4, "tangents"), ("TEXCOORD_0", 2, "UVs"), ("COLOR_0", 3, "colours")]
    {
        let document = with_attribute(smooth(), name, width, &vec![f32::NAN; 3 * width]);
        assert_eq!(load_omitted(&document), [format!("non-finite {description} of mesh 0, primitive 0")]);
        assert_eq!(at(&render_gltf(document.to_string()), 1.5, 0.5), RED);
    }
}

#[test]
fn non_finite_positions_are_an_error() {
    let document = with_attribute(triangle(), "POSITION", 3, &[f32::NAN; 9]);
    let message = format_error_chain(load_into(&mut Scene::new(), &document).unwrap_err());
    assert!(
        message.contains("mesh 0: primitive 0: invalid geometry: the position of vertex 0 is Vec3(NaN, NaN, NaN), expected a finite value"),
        "{message}"
    );
}

#[test]
fn a_texture_without_its_image_or_its_uvs_is_left_out_and_named() {
    let cases = [
        ("/images/0/uri", json!("missing.png"), r#"image 0 "missing.png""#),
        ("/images/0/uri", json!("https://example.com/a.png"), "is a URL"),
        ("/images/0", json!({"name": "wood", "bufferView": 0}), r#"image 0 "wood""#),
        ("/materials/0/pbrMetallicRoughness/baseColorTexture/texCoord", json!(1), "the missing TEXCOORD_1 of mesh 0"),
    ];
    for (pointer, value, warning) in cases {
        let mut document = webp_textured();
        *document.pointer_mut(pointer).unwrap() = value;
        document["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 0, 0, 1]);
        let omitted = load_omitted(&document);
        assert_eq!(omitted.iter().filter(|text| text.contains(warning)).count(), 1, "{omitted:?}");
        assert_eq!(at(&render_gltf(document.to_string()), 1.5, 0.5), RED);
    }
}

#[test]
fn a_missing_emissive_image_does_not_light_up_the_surface() {
    let mut document = with(webp_textured(), "/images", json!([{"uri": "missing.png"}]));
    document["materials"] = json!([{"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0, "texCoord": 2}}]);
    let mut fixture = RenderFixture::dark();
    load_into(&mut fixture.scene, &document).unwrap();
    assert_eq!(at(&fixture.render_and_read(), 1.5, 0.5), [0, 0, 0, 255]);
}

#[test]
fn the_command_prints_one_warning_for_a_defective_file() {
    for (name, warning) in [("nan-normal", "normals of mesh 1"), ("undecodable-image", "image 0")] {
        let output = phalanx(".".as_ref(), "info").arg(get_case_path(name)).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && message.lines().count() == 1 && message.contains(warning), "{message}");
        let [red, green, ..] = at(&render_case(name), 0.0, 0.0);
        assert!(red > 150 && green < 100, "{name}");
    }
}

#[test]
fn hidden_files_are_read_only_under_an_explicit_root() {
    // The temporary directory's own name starts with a dot, which must not count.
    let directory = TempDir::new().unwrap();
    let mut uris = vec![".private/note.txt", ".env", "public/../.env", "%2Eenv"];
    for name in [".private/note.txt", ".env", "public/a.bin"] {
        write(&directory, name, triangle_bytes());
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(".env", directory.path().join("link.bin")).unwrap();
        uris.push("link.bin");
    }
    let load = |loader: Loader, uri: &str| {
        let path = write(&directory, "a.gltf", with(triangle(), "/buffers/0/uri", uri.into()).to_string());
        let mut scene = Scene::new();
        let root = scene.root();
        loader.load(&mut scene, root, path).map(drop).map_err(|error| error.kind())
    };
    assert_eq!(load(Loader::default(), "./public/a.bin"), Ok(()));
    for uri in uris {
        assert_eq!(load(Loader::default(), uri), Err(ErrorKind::OutsideRoot), "{uri}");
        assert_eq!(load(Loader::default().root(directory.path()), uri), Ok(()), "{uri}");
    }
}

#[test]
fn an_unused_image_cannot_pull_another_file_into_a_saved_one() {
    let directory = TempDir::new().unwrap();
    write(&directory, "notes.txt", "SECRET");
    Image::new([1, 1], RED.into()).unwrap().save(directory.path().join(".SECRET.png")).unwrap();
    for uri in ["notes.txt", ".SECRET.png"] {
        let path = write(&directory, "a.gltf", with(triangle(), "/images", json!([{"uri": uri}])).to_string());
        let mut scene = Scene::new();
        let root = scene.root();
        let model = gltf::load(&mut scene, root, path).unwrap();
        let output = directory.path().join("b.glb");
        let saver = Saver::default().like(&model);
        assert!(saver.save(&scene, model.top(), &output).unwrap_err().to_string().contains(uri));
        assert_eq!(saver.skip_unsupported().save(&scene, model.top(), &output).unwrap().len(), 1);
        let saved = crate::gltf_saving::document_of(&output);
        assert_eq!((&saved["images"], &saved["buffers"][0]["byteLength"]), (&json!([{"uri": uri}]), &json!(40)));
    }
}
