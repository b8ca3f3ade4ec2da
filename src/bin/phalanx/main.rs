//! The `phalanx` command. It uses only the library's public API.

mod bench;
mod camera;
mod collisions;
mod convert;
mod demo;
mod formation;
mod info;
mod input;
mod interrupt;
mod model_lights;
mod output;
mod pattern;
mod render;
mod saving;
mod show;
mod timing;
mod usage;
mod view;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use usage::GivenFlags;

/// A scene graph that stays a real tree at a million nodes.
///
/// With no command it runs `demo`.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    demo: demo::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Fly a formation in a window, or with no display, headless into formation.png
    Demo(demo::Args),
    /// Show a glTF file or a track file in a window
    View(Box<view::Args>),
    /// Draw a glTF file, a track file or the formation into a picture
    Render(Box<render::Args>),
    /// Print a file's tree, animations and totals
    Info(info::Args),
    /// Save a glTF file or a track file as a .glb
    Convert(convert::Args),
    /// Time one workload, or print a short table of the main ones
    Bench(bench::Args),
}

fn main() -> ExitCode {
    let mut parser = Cli::command();
    let matches = parser.get_matches_mut();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let flags = GivenFlags::new(&parser, &matches);
    let mut out = io::BufWriter::new(io::stdout().lock());
    match run(cli.command.unwrap_or(Command::Demo(cli.demo)), &flags, &mut out) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all it wants, as with `phalanx info big.glb | head`.
        Err(error) if is_stdout_closed(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Only the outermost error counts: that of an output file, which may be a FIFO, is wrapped with the file's name.
fn is_stdout_closed(error: &anyhow::Error) -> bool {
    let outermost = error.chain().next().and_then(|error| error.downcast_ref::<io::Error>());
    outermost.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn run(command: Command, flags: &GivenFlags, out: &mut impl Write) -> anyhow::Result<()> {
    interrupt::install_handlers()?;
    match command {
        Command::Demo(args) => demo::run(&args, flags, out),
        Command::View(args) => view::run(&args, flags),
        Command::Convert(args) => convert::run(&args, flags, out),
        Command::Render(args) => render::run(&args, flags, out),
        Command::Info(args) => info::run(&args, flags, out),
        Command::Bench(args) => bench::run(&args, flags, out),
    }?;
    Ok(out.flush()?)
}
