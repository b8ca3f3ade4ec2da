//! The user's shaders: checked when they are made, compiled when they are first drawn.

use std::sync::{Arc, Mutex, Weak};

use foldhash::HashMap;
use glam::Vec4;
use wgpu::{BufferUsages, naga};

use crate::asset::{Program, Shader};
use crate::parallel::lock;
use crate::render::gpu::device::{Gpu, OrderedBindGroup, describe_buffer_binding};
use crate::render::pipelines::shaders::{self, HostShader};

/// Why WGSL does not make a [`Shader`]. Its message shows the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ShaderError {
    line: Option<u32>,
    message: String,
}

impl ShaderError {
    /// The line of your source, from 1, if the fault lies in one.
    pub fn line(&self) -> Option<u32> {
        self.line
    }
}

impl Shader {
    /// Checks WGSL that has a function `fn paint(pixel: Pixel) -> vec4f`. It needs no GPU.
    /// The source may have other functions and constants, but no bindings, overrides or entry points.
    pub fn new(wgsl: impl Into<String>) -> Result<Self, ShaderError> {
        let source = wgsl.into();
        [HostShader::Canvas, HostShader::Forward].into_iter().try_for_each(|host| check(&source, host))?;
        let program = Arc::new(Program { serial: crate::serial::create_serial(), source });
        Ok(Self { program, parameters: Arc::default() })
    }
}

fn check(user_source: &str, host: HostShader) -> Result<(), ShaderError> {
    let linked_source = host.get_source(Some(user_source));
    let create_error = |spans: Vec<naga::Span>, message: String| {
        let locations = spans.into_iter().filter(naga::Span::is_defined).map(|span| span.location(&linked_source));
        ShaderError {
            line: locations.filter(|it| it.offset as usize <= user_source.len()).map(|it| it.line_number).next_back(),
            message,
        }
    };
    let module = naga::front::wgsl::parse_str(&linked_source);
    let module = module
        .map_err(|it| create_error(it.labels().map(|label| label.0).collect(), it.emit_to_string(&linked_source)))?;
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::default());
    let checked = validator.validate(&module);
    checked.map_err(|it| create_error(it.spans().map(|label| label.0).collect(), it.emit_to_string(&linked_source)))?;

    let bindings = module.global_variables.iter().filter(|(_, it)| it.binding.is_some());
    let overrides = module.overrides.iter().map(|(handle, _)| module.overrides.get_span(handle));
    let spans = bindings.map(|(handle, _)| module.global_variables.get_span(handle)).chain(overrides).collect();
    let error = create_error(spans, String::new());
    error.line.map_or(Ok(()), |line| {
        Err(ShaderError { message: format!("line {line}: a shader cannot have bindings or overrides"), ..error })
    })
}

#[derive(Debug)]
struct Parameters {
    shared: Weak<Mutex<[Vec4; 4]>>,
    sent: [Vec4; 4],
    buffer: wgpu::Buffer,
    bound: OrderedBindGroup,
}

#[derive(Debug)]
pub(in crate::render) struct Effects {
    pub layout: wgpu::BindGroupLayout,
    /// By address.
    parameters: HashMap<usize, Parameters>,
    /// By serial.
    programs: HashMap<u64, Weak<Program>>,
    /// By host and serial, which is 0 for none.
    modules: HashMap<(HostShader, u64), wgpu::ShaderModule>,
    bound: u64,
}

impl Effects {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = gpu.create_bind_group_layout(
            wgpu::ShaderStages::FRAGMENT,
            &[describe_buffer_binding(wgpu::BufferBindingType::Uniform)],
        );
        Self {
            layout,
            parameters: HashMap::default(),
            programs: HashMap::default(),
            modules: HashMap::default(),
            bound: 0,
        }
    }

    pub fn bind(&mut self, gpu: &Gpu, shader: &Shader) -> OrderedBindGroup {
        let parameters = self.parameters.entry(Arc::as_ptr(&shader.parameters).addr()).or_insert_with(|| {
            self.programs.insert(shader.program.serial, Arc::downgrade(&shader.program));
            self.bound += 1;
            let buffer = gpu.create_buffer(
                "parameters",
                size_of::<[Vec4; 4]>() as u64,
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            );
            let bound = OrderedBindGroup {
                number: self.bound,
                bind_group: gpu.create_bind_group(&self.layout, [buffer.as_entire_binding()]),
            };
            Parameters { shared: Arc::downgrade(&shader.parameters), sent: [Vec4::ZERO; 4], buffer, bound }
        });
        parameters.bound.clone()
    }

    /// Sends the parameters that have changed, and lets go of shaders that nobody holds.
    /// Returns true if any code has gone.
    pub fn sync(&mut self, gpu: &Gpu) -> bool {
        self.parameters.retain(|_, Parameters { shared, sent, buffer, .. }| {
            let values = shared.upgrade().map(|shared| *lock(&shared));
            if let Some(values) = values.filter(|values| std::mem::replace(sent, *values) != *values) {
                gpu.queue.write_buffer(buffer, 0, bytemuck::bytes_of(&values));
            }
            values.is_some()
        });
        let before = self.programs.len();
        self.programs.retain(|_, program| program.strong_count() > 0);
        self.modules.retain(|(_, serial), _| *serial == 0 || self.programs.contains_key(serial));
        self.programs.len() < before
    }

    #[cfg(feature = "window")]
    pub fn has_new_parameters(&self) -> bool {
        self.parameters.values().any(|it| it.shared.upgrade().is_some_and(|shared| *lock(&shared) != it.sent))
    }

    pub fn is_alive(&self, serial: u64) -> bool {
        serial == 0 || self.programs.contains_key(&serial)
    }

    /// `host` with the program of a shader that has been bound, or with none for a serial of 0.
    pub fn get_module(&mut self, gpu: &Gpu, host: HostShader, serial: u64) -> wgpu::ShaderModule {
        let compile = || {
            let program = self.programs.get(&serial).and_then(Weak::upgrade);
            shaders::compile(
                &gpu.device,
                &format!("{host:?}"),
                &host.get_source(program.as_ref().map(|it| &*it.source)),
            )
        };
        self.modules.entry((host, serial)).or_insert_with(compile).clone()
    }
}
