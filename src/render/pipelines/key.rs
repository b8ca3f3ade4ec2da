//! What a part of a mesh asks of its pipeline.

use crate::asset::{Alpha, Coverage, Deformation, Map, Part, ShadingModel, Topology};
use crate::math::Color;
use crate::visibility::{DrawBatch, PartFilter, Pass, Stream};

/// Which fragments are discarded. `shaders/surface.wesl` has the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::render) enum AlphaTest {
    None,
    /// Below the material's cutoff.
    Masked,
    /// Where its alpha is too low for a survey.
    BelowSurveyAlpha,
    /// Where its alpha is below 1: the opaque pass of a part of mixed coverage.
    Translucent,
    /// Where its alpha is 1: the blended pass of that part.
    Opaque,
}

/// The vertex shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::render) enum VertexVariant {
    Rigid,
    Deformed,
    Terrain,
    Particle,
}

/// The order puts decals and alpha-tested parts after the others, whose depth then spares them work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::render) struct MeshPipelineKey {
    /// Whether it wins the depth test against an opaque surface in the same plane.
    pub is_decal: bool,
    pub alpha_test: AlphaTest,
    pub vertex_variant: VertexVariant,
    /// Whether it is a rigid part of a deformable mesh, whose instances refer to a pose and not to the mesh.
    pub has_pose_record: bool,
    pub topology: Topology,
    pub shading_model: ShadingModel,
    pub double_sided: bool,
    /// A bit for each [`Map`] that it has.
    pub maps: u8,
    pub is_emissive: bool,
    pub has_sheen: bool,
    /// Whether the material's own alpha counts as coverage.
    pub uses_alpha: bool,
    pub additive: bool,
    pub blended: bool,
    pub coverage: Coverage,
    /// The serial of the user's shader, or 0.
    pub program: u64,
}

impl MeshPipelineKey {
    pub fn new(part: &Part, is_mesh_deformable: bool) -> Self {
        let Part { topology, has_normals, material, .. } = part;
        let coverage = part.get_coverage();
        Self {
            is_decal: part.alpha() != Alpha::Opaque,
            coverage,
            alpha_test: if material.cutoff() > 0.0 { AlphaTest::Masked } else { AlphaTest::None },
            vertex_variant: match part.deformation {
                Deformation::Rigid => VertexVariant::Rigid,
                Deformation::SkinOrMorph(_) => VertexVariant::Deformed,
                Deformation::Terrain(_) => VertexVariant::Terrain,
            },
            has_pose_record: is_mesh_deformable && matches!(part.deformation, Deformation::Rigid),
            topology: *topology,
            shading_model: if *has_normals { material.shading_model } else { ShadingModel::Unlit },
            double_sided: material.double_sided && *topology == Topology::Triangles,
            maps: Map::ALL.into_iter().map(|map| u8::from(material.map(map).is_some()) << map as u8).sum(),
            is_emissive: material.emissive != Color::BLACK && material.shading_model != ShadingModel::Unlit,
            has_sheen: material.has_sheen(),
            uses_alpha: coverage != Coverage::Opaque,
            additive: part.alpha() == Alpha::Add,
            blended: coverage != Coverage::Opaque,
            program: material.shader.as_ref().map_or(0, |shader| shader.program.serial),
        }
    }

    /// The key with which `batch` draws the part, if it does.
    pub fn for_batch(self, batch: &DrawBatch) -> Option<Self> {
        let vertex_variant =
            if batch.stream == Stream::Particles { VertexVariant::Particle } else { self.vertex_variant };
        match (batch.parts, self.coverage) {
            (PartFilter::Opaque, Coverage::Opaque) | (PartFilter::Blended, Coverage::Translucent) => Some(self),
            (PartFilter::Opaque, Coverage::Translucent) | (PartFilter::Blended, Coverage::Opaque) => None,
            (PartFilter::Opaque, Coverage::Mixed) => {
                Some(Self { alpha_test: AlphaTest::Translucent, uses_alpha: false, blended: false, ..self })
            }
            (PartFilter::Blended, Coverage::Mixed) => Some(Self { alpha_test: AlphaTest::Opaque, ..self }),
            (PartFilter::Faded, _) => {
                Some(Self { vertex_variant, is_decal: true, blended: true, coverage: Coverage::Translucent, ..self })
            }
        }
    }

    /// All that matters of it to such a pass, so that few pipelines differ. `None` if it leaves nothing there.
    pub fn for_pass(self, pass: Pass) -> Option<Self> {
        let alpha_test = if self.uses_alpha { AlphaTest::BelowSurveyAlpha } else { self.alpha_test };
        // A user's shader may discard any fragment, so a survey runs it as the colour pass does.
        let may_discard = alpha_test != AlphaTest::None || (pass == Pass::Survey && self.program != 0);
        let (maps, program) = if may_discard { (self.maps & 1 << Map::Color as u8, self.program) } else { (0, 0) };
        let unblended =
            Self { alpha_test, uses_alpha: false, additive: false, blended: false, coverage: Coverage::Opaque, ..self };
        let colorless = Self {
            shading_model: ShadingModel::Unlit,
            is_emissive: false,
            has_sheen: false,
            maps,
            program,
            ..unblended
        };
        match pass {
            Pass::Color | Pass::ColorAndSurvey => Some(self),
            Pass::Survey => Some(colorless),
            Pass::Prepass => {
                (self.topology == Topology::Triangles && !self.is_decal && self.program == 0).then_some(colorless)
            }
            Pass::Shadow => (!self.blended && self.topology == Topology::Triangles).then_some(Self {
                double_sided: true,
                is_decal: false,
                ..colorless
            }),
        }
    }

    /// Whether it needs no work for each pixel, unless the view's lights do.
    pub fn allows_vertex_lighting(&self) -> bool {
        self.vertex_variant == VertexVariant::Rigid
            && self.shading_model != ShadingModel::Physical
            && (self.alpha_test, self.program, self.maps) == (AlphaTest::None, 0, 0)
            && !(self.is_decal || self.is_emissive || self.double_sided || self.blended)
    }
}
