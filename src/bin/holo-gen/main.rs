//! The `holo-gen` command.

mod completions;
mod console;
mod devices;
mod job;

use std::process::ExitCode;

use clap::Command;
use holo_gen::Error;
use holo_gen::engine::Engine;
use holo_gen::job::Job;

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
    // The LAZ decoder panics on some damage, which the reader turns into an error.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|it| it.file().contains("laz-")) {
            report(panic);
        }
    }));
    let matches = command().get_matches();
    let (name, flags) = matches.subcommand().expect("a subcommand is required");
    let result = match name {
        "devices" => devices::run(flags),
        "completions" => completions::run(flags),
        _ => job::run(name, flags),
    };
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
        .subcommands(Job::commands().map(job::command))
        .subcommands([devices::command(), completions::command()])
}
