// What a mesh's fragment writes. A pipeline drops the members that its pass has no target for.

import package::options::NORMALS;
import package::vertex::safe_normalize;
import package::view::frame;

struct FragmentOutput {
    @location(0) color: vec4f,
    @if(SURVEY) @location(1) id: u32,
    // Along the view's axis.
    @if(SURVEY) @location(2) depth: f32,
    @if(SURVEY) @location(3) normal: vec4f,
}

@if(SURVEY)
fn create_survey_output(color: vec4f, id: u32, centered: vec3f, normal: vec3f) -> FragmentOutput {
    var out = FragmentOutput(color, id, dot(centered, frame.ray_from_clip[2].xyz), vec4f());
    if NORMALS {
        out.normal = vec4f(safe_normalize(normal), 0.0);
    }
    return out;
}
