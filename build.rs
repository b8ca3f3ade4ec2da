//! Links each pass's WESL module with those that it imports, into plain WGSL in `OUT_DIR`.
//!
//! Imported names are mangled, so they cannot collide with those in a user's shader.

use wesl::{CompileOptions, Compiler};

/// Each module with the features that change its interface, which a pipeline's constants cannot do. It is linked once
/// for each subset, as `NAME_MASK`, where the first feature is the lowest bit.
const MODULES: [(&str, &[&str]); 8] = [
    ("canvas", &[]),
    ("compact", &[]),
    ("depth_pyramid", &[]),
    ("forward", &["SURVEY"]),
    ("gather", &[]),
    ("occlusion", &[]),
    ("rigid", &["SURVEY", "FACETED", "FOG"]),
    ("sky", &[]),
];

fn main() {
    for (name, features) in MODULES {
        for mask in 0..1 << features.len() {
            // `apply_effect` is declared only when a pipeline is created. naga validates the result then.
            let mut options = CompileOptions { validate: false, ..CompileOptions::default() };
            (0..).zip(features).for_each(|(bit, feature)| options.features.set(feature, mask >> bit & 1 == 1));
            let linked = Compiler::new(options).compile(format!("shaders/{name}.wesl"));
            linked.unwrap_or_else(|error| panic!("{error}")).write_artifact(&format!("{name}_{mask}"));
        }
    }
    println!("cargo::rerun-if-changed=shaders");
}
