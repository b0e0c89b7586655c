//! The `holo-gen` command.

fn main() {}
