//! A scene inside a wgpu and winit loop of your own. The host's shader reads the scene's world
//! matrices, and draws a line from each node to its parent in the same pass.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use phalanx::glam::{Quat, Vec3};
use phalanx::wgpu::util::{BufferInitDescriptor, DeviceExt};
use phalanx::winit::application::ApplicationHandler;
use phalanx::winit::event::WindowEvent;
use phalanx::winit::event_loop::{ActiveEventLoop, EventLoop};
use phalanx::winit::window::{Window, WindowId};
use phalanx::{Color, Format, Mesh, Node, NodeId, Orbit, Renderer, Scene, View, wgpu};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth24PlusStencil8;

const LINKS: &str = "
    @group(0) @binding(0) var<uniform> clip_from_world: mat4x4f;
    @group(0) @binding(1) var<storage> worlds: array<mat3x4f>;

    @vertex fn vertex(@location(0) row: u32) -> @builtin(position) vec4f {
        return clip_from_world * vec4f(vec4f(0.0, 0.0, 0.0, 1.0) * worlds[row], 1.0);
    }

    @fragment fn fragment() -> @location(0) vec4f {
        return vec4f(1.0);
    }";

struct Host {
    surface: wgpu::Surface<'static>,
    window: Arc<Window>,
    config: wgpu::SurfaceConfiguration,
    depth: Option<wgpu::TextureView>,
    links: wgpu::RenderPipeline,
    renderer: Renderer,
    view: View,
    scene: Scene,
    /// Each node with its parent.
    pairs: Vec<[NodeId; 2]>,
    start: Instant,
}

fn format(color: wgpu::TextureFormat) -> Format {
    Format::default().color(color).depth(DEPTH).samples(1).standard_depth()
}

fn mobile(scene: &mut Scene) -> Result<Vec<[NodeId; 2]>> {
    let (ball, mut pairs) = (scene.add_mesh(Mesh::sphere()), vec![[scene.root(); 2]]);
    for number in 0..120_u8 {
        let (parent, turn) =
            (pairs[usize::from(number / 3)][0], Quat::from_rotation_y(f32::from(number) * 120_f32.to_radians()));
        let node = Node::mesh(ball).at(turn * Vec3::new(3.0, -1.5, 0.0)).scale([0.55; 3]);
        pairs.push([
            scene.spawn(parent, node.tint(Color::hex([0xffc0a0, 0xa0ffc0, 0xc0c0ff][usize::from(number % 3)])))?,
            parent,
        ]);
    }
    Ok(pairs)
}

fn link_pipeline(device: &wgpu::Device, color: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(LINKS.into()),
    });
    let rows = wgpu::VertexBufferLayout {
        array_stride: 4,
        step_mode: Default::default(),
        attributes: &wgpu::vertex_attr_array![0 => Uint32],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("links"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(rows)],
        },
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::LineList, ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(color.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

impl Host {
    async fn new(event_loop: &ActiveEventLoop) -> Result<Self> {
        let window = Arc::new(event_loop.create_window(Window::default_attributes().with_title("phalanx in wgpu"))?);
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle(Box::new(
            event_loop.owned_display_handle(),
        )));
        let surface = instance.create_surface(window.clone())?;
        let adapter = instance
            .request_adapter(&wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() })
            .await?;
        let (device, queue) = adapter.request_device(&Default::default()).await?;
        let config = surface.get_default_config(&adapter, 1, 1).ok_or("the adapter cannot present")?;

        let (mut scene, links) = (Scene::new(), link_pipeline(&device, config.format));
        let (pairs, view) = (mobile(&mut scene)?, View::new(Orbit::default(), [1, 1], format(config.format)));
        let renderer = Renderer::with_device(device, queue);
        Ok(Self { surface, window, config, depth: None, links, renderer, view, scene, pairs, start: Instant::now() })
    }

    fn fit(&mut self, size @ [width, height]: [u32; 2]) -> wgpu::TextureView {
        let (device, orbit) =
            (self.renderer.device(), Orbit { target: Vec3::NEG_Y * 2.0, distance: 13.0, ..Orbit::default() });
        (self.config.width, self.config.height) = (width, height);
        self.surface.configure(device, &self.config);
        self.view.configure(orbit, size, format(self.config.format));
        let depth = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: DEPTH,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
        });
        depth.create_view(&Default::default())
    }

    fn draw(&mut self) -> Result {
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1));
        let fits = size == [self.config.width, self.config.height];
        let depth = self.depth.take().filter(|_| fits).unwrap_or_else(|| self.fit(size));
        // With no frame the depth is dropped, so the next try configures the surface again.
        let (wgpu::CurrentSurfaceTexture::Success(frame) | wgpu::CurrentSurfaceTexture::Suboptimal(frame)) =
            self.surface.get_current_texture()
        else {
            return Ok(());
        };
        let turn = Quat::from_rotation_y(0.4 * self.start.elapsed().as_secs_f32());
        self.scene.visit_transforms(|_, local| local.rotation = turn)?;
        self.scene.update();

        let device = self.renderer.device().clone();
        let mut encoder = device.create_command_encoder(&Default::default());
        self.renderer.prepare(&self.scene, &mut self.view, &mut encoder)?;
        let worlds = self.renderer.world_matrices(&self.scene, &mut encoder)?;
        let rows = self
            .pairs
            .as_flattened()
            .iter()
            .map(|&node| self.scene.row(node))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        let buffer =
            |contents, usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
        let matrix = self.view.clip_from_world(&self.scene)?;
        let camera = buffer(bytemuck::bytes_of(&matrix), wgpu::BufferUsages::UNIFORM);
        let entries = &[(0, &camera), (1, &worlds.buffers[0])]
            .map(|(binding, it)| wgpu::BindGroupEntry { binding, resource: it.as_entire_binding() });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.links.get_bind_group_layout(0),
            entries,
        });

        let mut pass =
            begin_pass(&mut encoder, &frame.texture.create_view(&Default::default()), self.depth.insert(depth));
        pass.set_pipeline(&self.links);
        pass.set_bind_group(0, &group, &[]);
        pass.set_vertex_buffer(0, buffer(bytemuck::cast_slice(&rows), wgpu::BufferUsages::VERTEX).slice(..));
        pass.draw(0..rows.len() as u32, 0..1);
        self.view.draw(&mut pass);
        drop(pass);
        self.renderer.queue().submit([encoder.finish()]);
        self.renderer.queue().present(frame);
        Ok(())
    }
}

fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    depth: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops,
            stencil_ops: Some(Default::default()),
        }),
        ..Default::default()
    })
}

struct App(Result<Option<Host>>);

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.0 = pollster::block_on(Host::new(event_loop)).map(Some).inspect_err(|_| event_loop.exit());
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Ok(Some(host)) = &mut self.0 else { return };
        let outcome = match event {
            WindowEvent::CloseRequested => Ok(()),
            WindowEvent::RedrawRequested => match host.draw() {
                Ok(()) => return host.window.request_redraw(),
                failure => failure,
            },
            _ => return,
        };
        // The surface goes while the connection to the display is still open.
        self.0 = outcome.map(|()| None);
        event_loop.exit();
    }
}

fn main() -> Result {
    let mut app = App(Ok(None));
    EventLoop::new()?.run_app(&mut app)?;
    app.0.map(drop)
}
