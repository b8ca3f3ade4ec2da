//! An X server of a test's own, and the means to drive and watch a window on it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::cli::phalanx;

pub const IS_RERUN: &str = "PHALANX_TEST_RERUN";
pub const RED: [u8; 3] = [255, 0, 0];

/// Ends the process when the test ends, however it does.
pub struct Running(Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    pub fn wait(mut self) -> ExitStatus {
        wait_until("the process ends", || !self.is_running());
        self.0.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Display {
    _server: Running,
    pub name: String,
    pub directory: TempDir,
}

impl Display {
    pub fn start() -> Self {
        let directory = TempDir::new().unwrap();
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-noreset", "-screen", "0", "1280x720x24", "-fbdir"]).arg(directory.path());
        let mut server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("this test needs Xvfb");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { _server: Running(server), name: format!(":{number}"), directory }
    }

    pub fn demo(&self, arguments: &str) -> Running {
        self.demo_scaled(arguments, 1)
    }

    pub fn demo_scaled(&self, arguments: &str, pixels_per_point: u32) -> Running {
        Running::start(self.create_command(arguments).env("WINIT_X11_SCALE_FACTOR", pixels_per_point.to_string()))
    }

    pub fn create_command(&self, arguments: &str) -> Command {
        let mut command = phalanx(self.directory.path(), arguments);
        command.env("DISPLAY", &self.name).env("WINIT_X11_SCALE_FACTOR", "1");
        command
    }

    /// Runs one of these tests again in a process of its own, since winit finds its display in the environment.
    pub fn rerun(&self, test: &str) -> Running {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", test]).env(IS_RERUN, "1").env("DISPLAY", &self.name);
        Running::start(command.env_remove("WAYLAND_DISPLAY").stdout(Stdio::null()))
    }

    /// The left, top, right and bottom edges of what has this colour on [`Self::screen`].
    pub fn extent(&self, [red, green, blue]: [u8; 3]) -> Option<[usize; 4]> {
        let screen = self.screen();
        let found = screen.chunks(4).enumerate().filter(|(_, pixel)| pixel[..3] == [blue, green, red]);
        found
            .map(|(index, _)| [index % 1280, 100 + index / 1280])
            .map(|[x, y]| [x, y, x + 1, y + 1])
            .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
    }

    /// Runs an xdotool command on the demo's window.
    pub fn drive(&self, command: &str) {
        let mut xdotool = Command::new("xdotool");
        xdotool.args(["search", "--sync", "--name", "phalanx"]).args(command.split(' ')).env("DISPLAY", &self.name);
        assert!(xdotool.status().expect("this test needs xdotool").success(), "{command}");
    }

    fn whole_screen(&self) -> Vec<u8> {
        let dump = std::fs::read(Path::join(self.directory.path(), "Xvfb_screen0")).unwrap();
        dump[dump.len() - 720 * 1280 * 4..].to_vec()
    }

    /// The bytes of the screen's rows 100 to 600, between a viewer's captions.
    pub fn screen(&self) -> Vec<u8> {
        self.whole_screen()[100 * 1280 * 4..600 * 1280 * 4].to_vec()
    }

    /// Waits until [`Self::screen`] has stood still for a while on something other than `before`.
    pub fn wait_for_stable_screen(&self, before: &[u8]) -> Vec<u8> {
        Self::wait_until_stable(|| self.screen(), before)
    }

    /// Does this, and waits for the whole screen to change and stand still. As the time of a frame
    /// is on it, that also shows that the viewer has stopped drawing.
    pub fn after(&self, act: impl FnOnce()) {
        let before = self.whole_screen();
        act();
        Self::wait_until_stable(|| self.whole_screen(), &before);
    }

    fn wait_until_stable(look: impl Fn() -> Vec<u8>, before: &[u8]) -> Vec<u8> {
        let mut last = (Vec::new(), Instant::now());
        wait_until("the screen changes and then is stable", || {
            let screen = look();
            if screen != last.0 {
                last = (screen, Instant::now());
            }
            last.0 != before && last.1.elapsed() > Duration::from_secs(2)
        });
        last.0
    }
}

pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn assert_exits_successfully(demo: Running) {
    assert!(demo.wait().success());
}
