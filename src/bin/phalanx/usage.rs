//! Rejects a flag that would have no effect. What each flag needs is a row in a table of [`Rule`]s.

use std::path::Path;

use clap::parser::ValueSource;

use crate::input::is_track_file;
use crate::output::exit_with_usage_error;

/// A condition on a `T` without which some flags have no effect.
pub struct Rule<T> {
    /// Long names, without the dashes.
    pub flags: &'static [&'static str],
    /// Completes "--flag has no effect without ...".
    pub requirement: &'static str,
    pub is_met: fn(&T) -> bool,
}

/// What the command line says about the input, before any file is read.
struct Input {
    kind: InputKind,
    has_model: bool,
    is_film: bool,
}

#[derive(PartialEq)]
enum InputKind {
    Formation,
    Gltf,
    Log,
}

const INPUT_RULES: &[Rule<Input>] = &[
    Rule {
        flags: &["up", "angles", "agent-size", "trails"],
        requirement: "a track file, such as flight.csv",
        is_met: |input| input.kind == InputKind::Log,
    },
    Rule {
        flags: &["model"],
        requirement: "a track file or the formation",
        is_met: |input| input.kind != InputKind::Gltf,
    },
    Rule {
        flags: &["root", "animation", "skip-unsupported"],
        requirement: "a glTF file, as the input or as --model",
        is_met: |input| input.kind == InputKind::Gltf || input.has_model,
    },
    Rule { flags: &["camera"], requirement: "a glTF file as the input", is_met: |input| input.kind == InputKind::Gltf },
    Rule {
        flags: &["nodes"],
        requirement: "the formation, which is drawn when there is no input file",
        is_met: |input| input.kind == InputKind::Formation,
    },
    Rule { flags: &["loop"], requirement: "an input file", is_met: |input| input.kind != InputKind::Formation },
    Rule { flags: &["fps", "loop"], requirement: "--frames", is_met: |input| input.is_film },
];

/// The subject is whether there is an animation or a log to pose.
pub const TIME_RULES: &[Rule<bool>] = &[Rule {
    flags: &["time"],
    requirement: "an animation to pose. --animation selects one, and `phalanx info` lists them",
    is_met: |&has_timeline| has_timeline,
}];

/// What only the loaded input can tell.
pub struct Loaded {
    /// Whether there is an animation or a log that lasts longer than an instant.
    pub has_duration: bool,
    /// Whether the output records a frame rate.
    pub is_video: bool,
    /// Whether some light can cast shadows.
    pub has_directional_light: bool,
}

pub const LOADED_RULES: &[Rule<Loaded>] = &[
    Rule {
        flags: &["loop"],
        requirement: "a log, or an --animation, that lasts longer than 0 s",
        is_met: |loaded| loaded.has_duration,
    },
    Rule {
        flags: &["fps"],
        requirement: "a .gif or .mp4 output, or a log or an --animation that lasts longer than 0 s",
        is_met: |loaded| loaded.has_duration || loaded.is_video,
    },
    Rule {
        flags: &["shadows"],
        requirement: "a directional light, and the file has only point and spot lights",
        is_met: |loaded| loaded.has_directional_light,
    },
];

/// The long names of the flags that are on the command line.
pub struct GivenFlags(Vec<String>);

impl GivenFlags {
    pub fn new(command: &clap::Command, matches: &clap::ArgMatches) -> Self {
        if let Some((name, matches)) = matches.subcommand()
            && let Some(subcommand) = command.find_subcommand(name)
        {
            return Self::new(subcommand, matches);
        }
        let is_given = |argument: &&clap::Arg| {
            let id = argument.get_id();
            matches.ids().any(|present| present == id)
                && matches.value_source(id.as_str()) == Some(ValueSource::CommandLine)
        };
        Self(command.get_arguments().filter(is_given).filter_map(clap::Arg::get_long).map(String::from).collect())
    }

    /// Exits with a usage error if a given flag's requirement is not met.
    pub fn check<T>(&self, rules: &[Rule<T>], subject: &T) {
        for rule in rules {
            if let Some(flag) = rule.flags.iter().find(|flag| self.contains(flag))
                && !(rule.is_met)(subject)
            {
                exit_with_usage_error(format_args!("--{flag} has no effect without {}", rule.requirement));
            }
        }
    }

    /// Checks the flags against the kind of input: the file at `path`, or with `None` the formation.
    pub fn check_input(&self, path: Option<&Path>) {
        let kind = match path {
            None => InputKind::Formation,
            Some(path) if is_track_file(path) => InputKind::Log,
            Some(_) => InputKind::Gltf,
        };
        self.check(INPUT_RULES, &Input { kind, has_model: self.contains("model"), is_film: self.contains("frames") });
    }

    fn contains(&self, flag: &str) -> bool {
        self.0.iter().any(|given| given == flag)
    }
}
