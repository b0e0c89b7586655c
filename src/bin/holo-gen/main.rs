//! The `holo-gen` command.

mod completions;
mod console;
mod depth;
mod devices;
mod encode;
mod image;
mod info;
mod job;
mod lightfield;
mod mesh;
mod openholo;
mod points;
mod propagate;
mod reconstruct;
mod spots;

use std::process::ExitCode;

use clap::{ArgMatches, Command};
use holo_gen::Error;
use holo_gen::engine::Engine;

/// A subcommand's flags and help, and what runs it.
type Subcommand = (fn() -> Command, fn(&str, &ArgMatches) -> Result<(), Failure>);

const SUBCOMMANDS: &[Subcommand] = &[
    (points::command, job::run), //
    (image::command, job::run),
    (depth::command, job::run),
    (spots::command, job::run),
    (mesh::command, job::run),
    (lightfield::command, job::run),
    (propagate::command, job::run),
    (encode::command, job::run),
    (reconstruct::command, job::run),
    (openholo::command, job::run),
    (info::command, job::run),
    (devices::command, devices::run),
    (completions::command, completions::run),
];

const EXAMPLES: &str = "\
Examples:
  holo-gen points data/knot.ply -o knot.png
  holo-gen reconstruct knot.png -o seen.png
  holo-gen info knot.png
  holo-gen points --help";

/// Why a subcommand failed.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Job(#[from] Error),
    #[error("standard output: {0}")]
    Output(#[from] std::io::Error),
}

fn main() -> ExitCode {
    let matches = command().get_matches();
    let (name, flags) = matches.subcommand().expect("a subcommand is required");
    let chosen = SUBCOMMANDS.iter().find(|(command, _)| command().get_name() == name);
    let (_, run) = chosen.expect("only these subcommands parse");
    let result = run(name, flags);
    // Some drivers crash if the process ends while they work.
    Engine::release();
    let Err(failure) = result else { return ExitCode::SUCCESS };
    console::tell(&format!("error: {failure}"));
    // 2 is also what the parser of flags exits with.
    ExitCode::from(if matches!(failure, Failure::Job(Error::Invalid { .. })) { 2 } else { 1 })
}

fn command() -> Command {
    Command::new("holo-gen")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(EXAMPLES)
        .max_term_width(100)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(SUBCOMMANDS.iter().map(|(command, _)| command()))
}
