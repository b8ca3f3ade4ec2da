//! What a host with a pass and shaders of its own relies on.

use phalanx::glam::{Mat4, Vec3};
use phalanx::{Background, Camera, Format, Mesh, Node, Sky, View, wgpu};

use crate::fixture::{RenderFixture, SIZE, count_differing_pixels};

#[test]
fn either_direction_of_depth_gives_the_same_image_and_the_host_its_matrix() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    crate::gltf_saving::sampler(&mut fixture.scene)?;
    fixture.scene.set(fixture.camera, Camera::default().clip(1.0, 100.0))?;
    fixture.scene.set_background(Background::Sky(Sky::default()))?;
    fixture.scene.set_shadows(true);
    fixture.look_from([9.0, 1.0, 5.0]);
    let expected = fixture.render_and_read();
    let format = Format::default().samples(1).depth(wgpu::TextureFormat::Depth24PlusStencil8).standard_depth();
    fixture.use_format(format);
    assert_eq!(count_differing_pixels(&fixture.render_and_read(), &expected, 1), 0);

    let world = fixture.scene.world(fixture.camera)?;
    for (format, ends) in [(format, [0.0, 1.0]), (Format::default(), [1.0, 0.0])] {
        let matrix = View::new(fixture.camera, [SIZE; 2], format).clip_from_world(&fixture.scene)?;
        let depths = [-1.0, -100.0].map(|z| matrix.project_point3(world.transform_point3(Vec3::Z * z)).z);
        assert!(depths.iter().zip(ends).all(|(depth, end)| (depth - end).abs() < 1e-4), "{depths:?}");
    }
    Ok(())
}

const READER: &str = "
    @group(0) @binding(0) var<storage> worlds: array<mat3x4f>;
    @group(0) @binding(1) var<storage, read_write> points: array<vec4f>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        points[id.x] = vec4f(vec4f(1.0, 2.0, 3.0, 1.0) * worlds[id.x], 1.0);
    }";

/// Where the host's own shader finds that each row's matrix takes (1, 2, 3).
fn read_points(fixture: &mut RenderFixture, rows: u32) -> Vec<Vec3> {
    let device = fixture.renderer.device().clone();
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(READER.into()),
    });
    let descriptor = wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    };
    let pipeline = device.create_compute_pipeline(&descriptor);
    let usages = [
        wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
        wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
    ];
    let [points, copy] = usages.map(|usage| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16 * u64::from(rows),
            usage,
            mapped_at_creation: false,
        })
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let worlds = fixture.renderer.world_matrices(&fixture.scene, &mut encoder).unwrap();
    let entries = &[(0, &worlds.buffers[0]), (1, &points)]
        .map(|(binding, it)| wgpu::BindGroupEntry { binding, resource: it.as_entire_binding() });
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(
        0,
        &device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries,
        }),
        &[],
    );
    pass.dispatch_workgroups(rows, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&points, 0, &copy, 0, None);
    fixture.renderer.queue().submit([encoder.finish()]);
    copy.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    fixture.renderer.wait().unwrap();
    bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).unwrap())
        .into_iter()
        .map(phalanx::glam::Vec4::truncate)
        .collect()
}

#[test]
fn a_hosts_shader_reads_every_world_matrix_in_view_or_not() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    let mut nodes = vec![fixture.add(Node::group())];
    for kind in [Node::group(), fixture.node(Mesh::cube())] {
        for step in (0..300_u16).map(f32::from) {
            nodes.push(fixture.scene.spawn(nodes[nodes.len() / 9], kind.clone().at([step, 1.0, 0.0]).angle(step))?);
        }
        fixture.scene.translate(nodes[0], Vec3::Y)?;
        fixture.render_and_read();
        let rows = nodes.iter().map(|&node| fixture.scene.row(node)).collect::<Result<Vec<_>, _>>()?;
        let points = read_points(&mut fixture, rows.iter().max().unwrap() + 1);
        for (&node, row) in nodes.iter().zip(rows) {
            let expected = Mat4::from(fixture.scene.world(node)?).transform_point3(Vec3::new(1.0, 2.0, 3.0));
            crate::fixture::assert_near(points[row as usize], expected);
        }
    }
    Ok(())
}
