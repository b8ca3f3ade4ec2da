//! The WGSL sources, which `build.rs` links from the modules in `shaders/`.

macro_rules! include_linked {
    ($name:literal) => {
        include_linked!($name, 0)
    };
    ($name:literal, $feature_mask:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, "_", $feature_mask, ".wgsl"))
    };
}

pub(in crate::render) const COMPACT: &str = include_linked!("compact");
pub(in crate::render) const DEPTH_PYRAMID: &str = include_linked!("depth_pyramid");
pub(in crate::render) const GATHER: &str = include_linked!("gather");
pub(in crate::render) const OCCLUSION: &str = include_linked!("occlusion");
pub(in crate::render) const SKY: &str = include_linked!("sky");

/// The features of `shaders/rigid.wesl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::render) struct RigidShader {
    pub has_survey: bool,
    pub is_faceted: bool,
    pub has_fog: bool,
}

impl RigidShader {
    pub fn get_source(self) -> &'static str {
        match (self.has_fog, self.is_faceted, self.has_survey) {
            (false, false, false) => include_linked!("rigid", 0),
            (false, false, true) => include_linked!("rigid", 1),
            (false, true, false) => include_linked!("rigid", 2),
            (false, true, true) => include_linked!("rigid", 3),
            (true, false, false) => include_linked!("rigid", 4),
            (true, false, true) => include_linked!("rigid", 5),
            (true, true, false) => include_linked!("rigid", 6),
            (true, true, true) => include_linked!("rigid", 7),
        }
    }
}

/// The shaders whose pixels the user's own can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::render) enum HostShader {
    Forward,
    ForwardWithSurvey,
    Canvas,
}

impl HostShader {
    /// The whole source. It starts with the user's `effect`, so that errors keep their line numbers.
    pub fn get_source(self, effect: Option<&str>) -> String {
        let host = match self {
            Self::Forward => include_linked!("forward"),
            Self::ForwardWithSurvey => include_linked!("forward", 1),
            Self::Canvas => include_linked!("canvas"),
        };
        match effect {
            Some(effect) => [effect, "\n", include_str!("../../../shaders/effect.wgsl"), host].concat(),
            None => [include_str!("../../../shaders/no_effect.wgsl"), host].concat(),
        }
    }
}

/// The name of a constant of `shaders/options.wesl` after linking, as WESL's escape mangling gives it.
pub(in crate::render) fn mangle_option(name: &str) -> String {
    match name.matches('_').count() {
        0 => format!("package_options_{name}"),
        underscore_count => format!("package_options__{underscore_count}{name}"),
    }
}

pub(in crate::render) fn compile(device: &wgpu::Device, label: &str, source: &str) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(source.into());
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
}

/// Asserts that a Rust struct has the members, offsets and size of its namesake in a shader.
#[cfg(test)]
macro_rules! assert_layout {
    ($source:expr, $name:ident: $($field:ident),+) => {{
        use wgpu::naga;
        let module = naga::front::wgsl::parse_str($source).unwrap();
        let is_namesake = |name: &str| name.rsplit('_').next() == Some(stringify!($name));
        let (_, ty) = module.types.iter().find(|(_, ty)| ty.name.as_deref().is_some_and(is_namesake)).unwrap();
        let naga::TypeInner::Struct { members, span } = &ty.inner else { panic!("not a struct") };
        let members: Vec<_> = members.iter().map(|it| (it.name.as_deref().unwrap(), it.offset as usize)).collect();
        assert_eq!(members, [$((stringify!($field), std::mem::offset_of!($name, $field))),+]);
        assert_eq!(*span as usize, size_of::<$name>());
    }};
}

#[cfg(test)]
pub(in crate::render) use assert_layout;
