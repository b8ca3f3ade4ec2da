//! Logs in motion: in the library, and through the command.

use phalanx::glam::{DVec3, Vec3};
use phalanx::tracks::{Log, Reader, Replay, Up};
use phalanx::{Clip, Color, Image, NodeId, Playback, Scene, gltf};
use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::files::write;
use crate::fixture::{BLACK, RenderFixture, assert_near, at, count_covered_pixels};
use crate::gltf_files::triangle;
use crate::track_files::{read, read_with};

/// A ship that turns, a drone that leaves it, a light that comes and goes, and a boat with no attitude.
pub const HARBOUR: &str = "time,id,x,y,z,yaw (deg),parent,scale,color
0,ship,0,0,0,0,,2,navy
4,ship,8,0,0,90,,2,
0,drone,1,0,1,0,ship,,#ff0000
2,drone,1,0,1,0,ship,,
4,drone,0,10,6,0,,,#00ff00
1,light,0,0,3,0,ship,0.5,
3,light,0,0,3,0,ship,1,
0,boat,0,-5,0,,,,
2,boat,0,-9,0,,,,
3,boat,2,-9,0,,,,
4,boat,4,-9,0,,ship,,
";

fn replay(scene: &mut Scene, log: Log) -> Replay {
    Replay::new(scene, scene.root(), log).unwrap()
}

fn get_forward_direction(log: &Log, time: f64) -> Vec3 {
    log.world(0, time).unwrap().transform_vector3(DVec3::X).as_vec3()
}

#[test]
fn poses_are_interpolated_and_relative_to_parents_that_may_change() {
    let log = read(HARBOUR);
    assert_eq!(Vec::from_iter(log.ids()), ["boat", "drone", "light", "ship"]);
    let get_position = |agent, time| log.world(agent, time).unwrap().translation.as_vec3();
    assert_near(get_position(1, 2.0), [4.0 + 2.0_f32.sqrt(), 2.0_f32.sqrt(), 2.0]);
    assert_near(get_position(1, 4.0 - 1e-9), [0.0, 10.0, 6.0]);
    assert_eq!([2.0, 4.0].map(|time| log.parent(1, time)), [Some(3), None]);
    assert_eq!([0.9, 1.0, 3.0, 3.1].map(|time| log.exists(2, time)), [false, true, true, false]);
    assert_eq!(log.world(2, 2.0).unwrap().z_axis, DVec3::Z * 1.5);
    assert_eq!(read("time,id,x,y,z,parent\n0,1,0,0,0,-1.0e+00\n0,2,0,0,0,1.0").parent(1, 0.0), Some(0));
}

#[test]
fn angles_and_quaternions_agree_and_take_the_shortest_arc() {
    let (euler, quaternion) = ("time,id,x,y,z,roll_deg,pitch_deg,yaw_deg\n", "time,id,x,y,z,qw,qx,qy,qz\n");
    let [a, b] = [format!("{euler}0,a,0,0,0,90,0,90"), format!("{quaternion}0,a,0,0,0,2,2,2,2")]
        .map(|it| read(it).world(0, 0.0).unwrap());
    assert!(a.abs_diff_eq(b, 1e-6));
    assert_near(
        get_forward_direction(&read(format!("{euler}0,a,0,0,0,0,0,170\n2,a,0,0,0,0,0,-170")), 1.0),
        Vec3::NEG_X,
    );
}

#[test]
fn an_agent_with_no_attitude_faces_its_velocity_in_any_seek_order() {
    let log = read("time,id,x,y,z\n0,a,0,0,0\n1,a,0,0,0\n2,a,0,3,4\n3,a,-2,3,4\n4,a,-2,3,4\n5,a,-2,3,9");
    let ways = [[0.0, 0.6, 0.8], [0.0, 0.6, 0.8], [-1.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]];
    let mut scene = Scene::new();
    let mut replay = replay(&mut scene, log);
    let body = scene.children(replay.nodes().next().unwrap()).unwrap().next().unwrap();
    for step in [0, 1, 2, 3, 4, 3, 0, 3] {
        let ([x, y, z], time) = (ways[step], step as f64 + 0.5);
        assert_near(get_forward_direction(replay.log(), time), [x, y, z]);
        replay.pose(&mut scene, time).unwrap();
        assert_near(scene.world(body).unwrap().transform_vector3(Vec3::NEG_Z).normalize(), [x, z, -y]);
    }

    let level = read_with(Reader::default().up(Up::Y), "time,id,x,y,z\n0,a,0,7,0\n1,a,2,7,0").unwrap();
    let node = self::replay(&mut scene, level).nodes().next().unwrap();
    assert_near(scene.world(node).unwrap().transform_point3(Vec3::Z + Vec3::Y), [1.0, 8.0, 0.0]);
}

#[test]
fn an_agent_with_no_attitude_rotates_uniformly_at_a_corner_and_so_does_its_clip() {
    let text = "time,id,x,y,z\n0,a,0,0,0\n9,a,5,0,0\n18,a,5,5,0";
    let (log, mut scene) = (read(text), Scene::new());
    let replay = replay(&mut scene, read(text));
    let (top, node) = (replay.top(), replay.nodes().next().unwrap());
    let clip = replay.into_clip(&mut scene).unwrap();
    for (time, degrees) in [(4.0, 0.0), (8.5, 0.0), (8.75, 22.5), (9.0, 45.0), (9.5, 90.0), (18.0, 90.0)] {
        let (y, x) = f32::to_radians(degrees).sin_cos();
        assert_near(get_forward_direction(&log, time), [x, y, 0.0]);
        scene.play(top, &clip, Playback::once().at(time)).unwrap();
        assert_near(scene.world(node).unwrap().transform_vector3(Vec3::X), [x, 0.0, -y]);
    }
}

#[test]
fn an_agent_with_no_attitude_keeps_its_heading_under_position_noise() {
    let mut rng = fastrand::Rng::with_seed(2);
    // It flies along Y for 5 s, hovers for 20 s, and leaves along -X.
    let row = |tick: i32| {
        let [x, y, z] = [(250 - tick).min(0), tick.min(50), 9].map(|it| f64::from(it) + 0.04 * rng.f64());
        format!("{},a,{x:.4},{y:.4},{z:.4}\n", f64::from(tick) / 10.0)
    };
    let log = read(format!("time,id,x,y,z\n{}", String::from_iter((0..300).map(row))));
    assert!(get_forward_direction(&log, 6.0).y > 0.99 && get_forward_direction(&log, 27.0).x < -0.99);
    assert!(
        (60..244).all(|tick| get_forward_direction(&log, f64::from(tick) / 10.0) == get_forward_direction(&log, 6.0))
    );
}

#[test]
fn a_replay_that_cannot_be_posed_leaves_no_nodes() {
    let mut scene = Scene::new();
    let root = scene.root();
    // The scales carry most agents beyond f32.
    let far = ["c", "d", "e"].map(|id| format!("0,{id},1e15,0,0,1,b\n")).concat();
    let log = read(format!("t,id,x,y,z,scale,parent\n0,a,0,0,0,1e15,\n0,b,0,0,0,1e15,a\n{far}"));
    assert!(Replay::new(&mut scene, root, log).is_err());
    assert_eq!(scene.node_count(), 1);
}

#[test]
fn map_coordinates_keep_their_millimetres() {
    let text = "time,id,x,y,z\n0,lost,0,0,0\n0,a,512345.678,5412345.678,410\n9,a,512345.687,5412345.678,410\n0,b,515345.001,5410345.002,3";
    let mut scene = Scene::new();
    let mut replay = replay(&mut scene, read(text));
    for time in (0..10).map(f64::from) {
        replay.pose(&mut scene, time).unwrap();
        for (node, expected) in
            replay.nodes().zip([[512_345.678 + time / 1e3, 5_412_345.678, 410.0], [515_345.001, 5_410_345.002, 3.0]])
        {
            let [x, y, z] = scene.world_position(node).unwrap().as_dvec3().into();
            assert!((replay.origin() + DVec3::new(x, -z, y)).abs_diff_eq(expected.into(), 2e-4), "{x} {y} {z}");
        }
    }
}

#[test]
fn agents_show_in_their_colours_only_while_they_exist_and_leave_trails() {
    let mut fixture = RenderFixture::dark();
    fixture.scene.set_ambient(Color::WHITE, Color::WHITE).unwrap();
    let mut replay = replay(
        &mut fixture.scene,
        read("time,id,x,y,z,r,g,b\n1,a,-3,0,0.03,0,255,0\n4,a,3,0,0.03,0,255,0\n6,b,0,0,3,9,9,9"),
    );
    replay.set_length(&mut fixture.scene, 2.0).unwrap();
    let mut shoot = |time: f64, trails: f64| {
        replay.set_trails(trails);
        replay.pose(&mut fixture.scene, time).unwrap();
        let image = fixture.render_and_read();
        (
            [-2.5, -0.5, 1.0].map(|x| at(&image, x, 0.03)).map(|it| it != BLACK && it[0] + it[2] == 0),
            count_covered_pixels(&image) > 0,
        )
    };
    assert_eq!([0.9, 4.1].map(|time| shoot(time, 0.0).1), [false; 2]);
    assert_eq!(
        [0.0, 1.0, f64::INFINITY].map(|trails| shoot(3.0, trails).0),
        [[false, false, true], [false, true, true], [true; 3]]
    );
}

#[test]
fn color_channels_may_be_percentages() {
    let mut scene = Scene::new();
    let replay = replay(&mut scene, read("time,id,x,y,z,r (%),g (%),b (%)\n0,a,0,0,0,100,0,0\n"));
    let body = scene.children(replay.nodes().next().unwrap()).unwrap().next().unwrap();
    assert_near(Vec3::from(scene.color(body).unwrap().to_linear()), [1.0, 0.0, 0.0]);
}

#[test]
fn a_clip_moves_the_agents_as_their_log_does() {
    let [mut live, mut baked] = [Scene::new(), Scene::new()];
    let (mut expected, other) = (replay(&mut live, read(HARBOUR)), replay(&mut baked, read(HARBOUR)));
    let (top, nodes) = (other.top(), Vec::from_iter(other.nodes()));
    let clip = other.into_clip(&mut baked).unwrap();
    for time in [0.0, 0.5, 1.0, 1.3, 2.0, 2.7, 3.0, 3.5, 4.0] {
        expected.pose(&mut live, time).unwrap();
        baked.play(top, &clip, Playback::once().at(time)).unwrap();
        for (agent, (a, &b)) in expected.nodes().zip(&nodes).enumerate() {
            assert!(live.world(a).unwrap().abs_diff_eq(baked.world(b).unwrap(), 2e-3), "{agent} at {time}");
            let looks = |scene: &Scene, node| {
                let body = scene.children(node).unwrap().next().unwrap();
                (scene.is_shown(body), Vec3::from(scene.color(body).unwrap().to_linear()))
            };
            let [(a, own), (b, other)] = [looks(&live, a), looks(&baked, b)];
            assert!(a == b && own.abs_diff_eq(other, 1e-5), "{agent} at {time}");
        }
    }
}

/// A log that was converted to a GLB file and loaded again.
struct ConvertedLog {
    scene: Scene,
    top: NodeId,
    clip: Clip,
    time_offset: f64,
    warnings: Vec<String>,
}

impl ConvertedLog {
    fn new(text: &str) -> Self {
        let directory = TempDir::new().unwrap();
        let path = directory.path().join("flight.glb");
        let mut scene = Scene::new();
        let replay = replay(&mut scene, read(text));
        let top = replay.top();
        let time_offset = replay.clip_time_offset();
        let warnings = replay.clip_warnings();
        let clip = replay.into_clip(&mut scene).unwrap();
        gltf::Saver::default().animation(top, &clip).save(&scene, top, &path).unwrap();

        let mut scene = Scene::new();
        let root = scene.root();
        let model = gltf::load(&mut scene, root, &path).unwrap();
        Self { scene, top: model.top(), clip: model.animations()[0].clone(), time_offset, warnings }
    }

    /// Poses the scene at a time of the log, and returns the node of the agent `id`.
    fn pose_agent(&mut self, id: &str, time: f64) -> NodeId {
        self.scene.play(self.top, &self.clip, Playback::once().at(time - self.time_offset)).unwrap();
        self.scene.descendants(self.top).unwrap().find(|&node| self.scene.name(node).unwrap() == Some(id)).unwrap()
    }

    fn sample_x(&mut self, id: &str, time: f64) -> f64 {
        let node = self.pose_agent(id, time);
        self.scene.world_position(node).unwrap().x.into()
    }

    fn is_shown(&mut self, id: &str, time: f64) -> bool {
        let node = self.pose_agent(id, time);
        self.scene.is_shown(self.scene.children(node).unwrap().next().unwrap()).unwrap()
    }
}

/// The spacing of f32 values near 86,400.
const DAY_TIME_STEP: f64 = 1.0 / 128.0;

#[test]
fn converted_log_keeps_positions_of_rows_closer_than_one_f32_step() {
    let mut text = String::from("time,id,x,y,z\n");
    for start in [0.0, 86_400.0] {
        for time in (0..=12_000).map(|tick| f64::from(tick) / 200.0) {
            text += &format!("{:.3},a,{:.2},0,0\n", start + time, 10.0 * time);
        }
    }
    assert_eq!(read(&text).world(0, 86_401.0).unwrap().translation.x, 10.0);
    let mut converted = ConvertedLog::new(&text);
    assert_eq!(converted.sample_x("a", 86_401.0), 10.0);
    for time in (0..=460).map(|tick| f64::from(tick) * 0.13) {
        assert!((converted.sample_x("a", time) - 10.0 * time).abs() < 1e-3, "at {time}");
        assert!((converted.sample_x("a", 86_400.0 + time) - 10.0 * time).abs() < 10.0 * DAY_TIME_STEP, "at {time}");
    }
    // 60 s hold 7,681 f32 values there, for 12,001 rows.
    assert_eq!(
        converted.warnings,
        ["merged 4320 of 24002 rows into adjacent keys: f32 key times are up to 7.812 ms apart"]
    );
}

#[test]
fn converted_log_keeps_its_start_time_or_reports_the_offset() {
    for (start, speed, expected_offset) in
        [(900.0, 90.0, 0.0), (1500.0, 10.0, 0.0), (1500.0, 90.0, 1500.0), (5e7, 1.0, 5e7), (-3.0, 1.0, -3.0)]
    {
        let text = format!("time,id,x,y,z\n{start},a,0,0,0\n{},a,{},0,0\n", start + 2.0, 2.0 * speed);
        let mut converted = ConvertedLog::new(&text);
        assert_eq!(converted.time_offset, expected_offset, "start {start}, speed {speed}");
        assert_eq!(converted.sample_x("a", start + 0.5), 0.5 * speed, "start {start}, speed {speed}");
        assert!(converted.warnings.is_empty(), "{:?}", converted.warnings);
    }
}

#[test]
fn converted_log_keeps_jumps_lifetimes_and_parent_changes_within_one_f32_step() {
    let mut converted = ConvertedLog::new(
        "time,id,x,y,z,yaw,parent
0,jumper,0,0,0,0,
86400.001,jumper,0,0,0,0,
86400.002,jumper,100,0,0,0,
90000,jumper,100,0,0,0,
86400.001,flash,5,0,0,0,
86400.002,flash,5,0,0,0,
0,rider,1,0,0,0,
86400.003,rider,1,0,0,0,
86400.004,rider,2,0,0,0,jumper
90000,rider,2,0,0,0,jumper
",
    );
    for (time, expected) in [
        (40_000.0, [0.0, 1.0]),
        (86_400.0 - DAY_TIME_STEP, [0.0, 1.0]),
        (86_400.0 + 2.0 * DAY_TIME_STEP, [100.0, 102.0]),
        (88_000.0, [100.0, 102.0]),
    ] {
        assert_eq!(["jumper", "rider"].map(|id| converted.sample_x(id, time)), expected, "at {time}");
    }
    let shown = [-1.0, 0.0, 1.0].map(|steps| converted.is_shown("flash", 86_400.0 + steps * DAY_TIME_STEP));
    assert_eq!(shown, [false, true, false]);
}

#[test]
fn converted_log_follows_a_grandparent_acquired_between_rows() {
    let text = "time,id,x,y,z,yaw,parent
0,ship,0,0,0,0,
6,ship,0,0,0,0,
7,ship,50,0,0,0,
8,ship,0,0,0,0,
20,ship,0,0,0,0,
0,truck,0,0,0,0,
1,truck,0,0,0,0,ship
20,truck,0,0,0,0,ship
0,drone,0,0,0,0,truck
20,drone,0,0,0,0,
";
    assert_eq!(read(text).world(0, 7.0).unwrap().translation.x, 50.0);
    assert_eq!(ConvertedLog::new(text).sample_x("drone", 7.0), 50.0);
}

#[test]
fn converted_log_reports_the_rounding_of_distant_positions() {
    let converted = ConvertedLog::new("time,id,x,y,z\n0,a,2000000.01,0,0\n1,a,0,0,0\n");
    assert_eq!(converted.warnings, ["f32 rounds positions 2000000 m from the origin by up to 0.062 m"]);
}

#[test]
fn info_render_and_convert_take_a_log() {
    let directory = TempDir::new().unwrap();
    write(
        &directory,
        "map.csv",
        "time;id;x;y;z\n2027-01-01T00:00:00Z;a;500000,001;5400000;1\n2027-01-01T00:00:02Z;a;500000,005;5400000;1",
    );
    write(&directory, "a.csv", HARBOUR);
    write(&directory, "drone.gltf", triangle().to_string());
    let run = |arguments: &str| json_of(&mut phalanx(directory.path(), arguments));
    for time in ["1", "1798761601"] {
        let report = run(&format!("info map.csv --time {time}"));
        assert!((report["nodes"][0]["position"][0].as_f64().unwrap() - 500_000.003).abs() < 1e-9, "{report}");
    }
    let listed = |time: f32| {
        Vec::from_iter(
            run(&format!("info a.csv --time {time}"))["nodes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| format!("{} {}", it["depth"], it["name"])),
        )
    };
    assert_eq!(listed(2.0), [r#"0 "boat""#, r#"0 "ship""#, r#"1 "drone""#, r#"1 "light""#]);
    assert_eq!(listed(4.0), [r#"0 "drone""#, r#"0 "ship""#, r#"1 "boat""#]);

    let drawn = ["", "--time 2", "--time 2 --model drone.gltf --trails --shadows"]
        .map(|flags| run(&format!("render a.csv -o f.png --size 64x64 {flags}"))["drawn"].clone());
    assert_eq!(drawn, [3, 4, 5]);
    assert!(Image::load(directory.path().join("f.png")).is_ok());
    run("convert a.csv a.glb --model drone.gltf");
    assert_eq!(run("render a.glb -o f.png --size 64x64 --animation tracks --time 2")["drawn"], 4);
}
