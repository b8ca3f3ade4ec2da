//! Tests of the public API and the command. They are one binary, so that they link once.
//!
//! The drawing tests need a graphics adapter, and fail without one.

mod animation;
mod api;
mod automatic_lod;
mod batches;
mod bench;
mod billboards;
mod blending;
mod camera_flags;
mod cameras;
mod canvas;
mod characters;
mod cli;
mod device;
#[cfg(target_os = "linux")]
mod display;
mod drawing;
#[cfg(target_os = "linux")]
mod dropping;
mod embedding;
mod extremes;
#[cfg(target_os = "linux")]
mod faults;
mod files;
mod films;
mod fixture;
mod gltf_defects;
mod gltf_extensions;
mod gltf_files;
mod gltf_motion;
mod gltf_round_trip;
mod gltf_saving;
mod gpu_tables;
mod image_correctness;
#[cfg(target_os = "linux")]
mod inspector;
mod joints;
mod kinds;
mod light_clusters;
mod lights;
mod log_ambiguities;
mod material_handles;
mod materials;
mod memory;
mod misuse;
mod models;
mod mutation;
mod occlusion;
mod outputs;
mod particles;
mod picking;
mod scene;
mod segmentation;
mod surveys;
mod terrain;
mod tiles;
mod track_files;
mod track_replay;
#[cfg(target_os = "linux")]
mod unsaved_edits;
mod usage;
mod user_kinds;
mod welding;
#[cfg(target_os = "linux")]
mod window;
