// The entry points that draw meshes with their materials: into the colour target, a shadow map, or a survey's ids and depths.
// `apply_effect` comes from `effect.wgsl` or `no_effect.wgsl`, which is put in front when a pipeline is created.

import package::deform::deform;
import package::material::material_factors;
import package::options::{ALPHA_TEST, BLENDED, EMISSIVE, LIT, USES_ALPHA};
import package::output::{FragmentOutput, create_survey_output};
import package::particle::transform_particle_vertex;
import package::surface::{TextureAttributes, SurfaceVaryings, sample_base_color, get_emission, shade_surface, transform_vertex};
import package::tables::find_mesh;
import package::terrain::transform_terrain_vertex;
import package::vertex::{Instance, Vertex};
import package::view::{frame, encode_output};

const DISCARD_BELOW_CUTOFF = 1u;
const DISCARD_BELOW_SURVEY_ALPHA = 2u;
const DISCARD_TRANSLUCENT = 3u;
const DISCARD_OPAQUE = 4u;
const MIN_SURVEY_ALPHA = 0.05;
// Between the two greatest values of an 8-bit alpha.
const OPAQUE_ALPHA = 0.998;

@vertex
fn surface_vertex(vertex: Vertex, texture_attributes: TextureAttributes, instance: Instance) -> SurfaceVaryings {
    return transform_vertex(vertex, texture_attributes, instance, find_mesh(instance.record));
}

@vertex
fn deform_vertex(
    rest: Vertex,
    texture_attributes: TextureAttributes,
    @location(10) deformation_offset: u32,
    node: Instance,
) -> SurfaceVaryings {
    return deform(rest, texture_attributes, deformation_offset, node);
}

@vertex
fn terrain_vertex(
    grid: Vertex,
    texture_attributes: TextureAttributes,
    @location(10) deformation_offset: u32,
    instance: Instance,
) -> SurfaceVaryings {
    return transform_terrain_vertex(grid, texture_attributes, deformation_offset, instance);
}

@vertex
fn particle_vertex(
    vertex: Vertex,
    texture_attributes: TextureAttributes,
    // Its centred position, and the fraction of its life that has passed.
    @location(4) particle: vec4f,
    @location(9) record: u32,
) -> SurfaceVaryings {
    return transform_particle_vertex(vertex, texture_attributes, particle, record);
}

// Applies the user's shader to a colour, then the alpha test.
fn apply_effect_and_alpha_test(in: SurfaceVaryings, color: vec4f) -> vec4f {
    let effect_color = apply_effect(color, in.uvs.xy, in.clip.xy + frame.tile_corner);
    let is_discarded = (ALPHA_TEST == DISCARD_BELOW_CUTOFF && effect_color.a < material_factors.cutoff)
        || (ALPHA_TEST == DISCARD_BELOW_SURVEY_ALPHA && effect_color.a < MIN_SURVEY_ALPHA)
        || (ALPHA_TEST == DISCARD_TRANSLUCENT && effect_color.a < OPAQUE_ALPHA)
        || (ALPHA_TEST == DISCARD_OPAQUE && effect_color.a >= OPAQUE_ALPHA);
    if ALPHA_TEST != 0u && is_discarded {
        discard;
    }
    return effect_color;
}

@fragment
fn surface_fragment(in: SurfaceVaryings, @builtin(front_facing) front: bool) -> FragmentOutput {
    var base = sample_base_color(in);
    if LIT {
        base = vec4f(shade_surface(in, front, base.rgb), base.a);
    } else if EMISSIVE {
        // glTF draws points and lines that have no normals as the sum of their base colour and their emission.
        base += vec4f(get_emission(in), 0.0);
    }
    let effect_color = apply_effect_and_alpha_test(in, base);
    var color = encode_output(effect_color.rgb);
    if BLENDED {
        color = vec4f(color.rgb, in.fade.y) * in.fade.x * select(1.0, effect_color.a, USES_ALPHA);
    }
    @if(SURVEY) return create_survey_output(color, in.id, in.centered, select(-in.normal, in.normal, front));
    @if(!SURVEY) return FragmentOutput(color);
}

// Only for the alpha test.
@fragment
fn shadow_fragment(in: SurfaceVaryings) {
    apply_effect_and_alpha_test(in, sample_base_color(in));
}
