// The constants that specialize a pipeline. Work for any that is unset is left out of its shader.

// Set for a target that stores what it is given but is shown as sRGB.
override ENCODE_SRGB: bool = false;
override LIT: bool = true;
override DIRECTIONAL_COUNT: u32 = 1;
override HAZE: bool = false;
// Unset if the instances carry the material colours of all of these meshes.
override READS_MATERIAL_COLOR: bool = false;
override PHYSICAL: bool = false;
override SHEEN: bool = false;
override PUNCTUAL_LIGHTS: bool = false;
override SHADOWS: bool = false;
// A bit for each texture that it has.
override MAPS: u32 = 0;
// Whether the result is mixed with what lies behind. It is then multiplied by its alpha.
override BLENDED: bool = false;
// Which fragments are discarded, as `AlphaTest` in `key.rs` has it.
override ALPHA_TEST: u32 = 0;
// Whether the material's alpha counts as coverage.
override USES_ALPHA: bool = false;
override ADDITIVE: bool = false;
override EMISSIVE: bool = false;
// Whether the instances of a rigid part refer to a pose, since other parts of its mesh are deformed.
override POSE_RECORD: bool = false;
// Whether a survey has a target for them.
override NORMALS: bool = false;
override DECAL: bool = false;
// Whether the instance table has any.
override BILLBOARDS: bool = false;
override CLOUDS: bool = false;
override FAR_DEPTH: f32 = 0.0;

// Of the canvas.

// The features that some quad of this draw has. Work for any other is left out.
override FEATURES: u32;
// Whether the target holds linear light, and whether it takes straight alpha.
override DECODE: bool;
override STRAIGHT: bool;
