//! A compute pipeline that reads rows of the instance table.

use std::sync::OnceLock;

use super::shaders::mangle_option;
use crate::render::gpu::device::Gpu;
use crate::render::resources::instances::InstanceTable;

/// It has a second variant that orients billboards, since a software driver would run that code for every row.
#[derive(Debug)]
pub(in crate::render) struct RowPipeline {
    module: wgpu::ShaderModule,
    entry_point: &'static str,
    layouts: [wgpu::BindGroupLayout; 2],
    plain: wgpu::ComputePipeline,
    with_billboards: OnceLock<wgpu::ComputePipeline>,
}

impl RowPipeline {
    pub fn new(
        gpu: &Gpu,
        module: wgpu::ShaderModule,
        entry_point: &'static str,
        layouts: [&wgpu::BindGroupLayout; 2],
    ) -> Self {
        let plain = gpu.create_compute_pipeline(&module, entry_point, &layouts.map(Some), &[]);
        Self { module, entry_point, layouts: layouts.map(Clone::clone), plain, with_billboards: OnceLock::new() }
    }

    pub fn get_variant(&self, gpu: &Gpu, instances: &InstanceTable) -> &wgpu::ComputePipeline {
        if !instances.has_billboards() {
            return &self.plain;
        }
        self.with_billboards.get_or_init(|| {
            let (layouts, option) = (self.layouts.each_ref().map(Some), mangle_option("BILLBOARDS"));
            gpu.create_compute_pipeline(&self.module, self.entry_point, &layouts, &[(&option, 1.0)])
        })
    }
}
