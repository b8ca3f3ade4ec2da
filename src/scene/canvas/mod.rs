//! The API for 2D nodes.

mod broad_phase;
mod layering;
mod order;
mod queries;
mod text;
mod transforms;
