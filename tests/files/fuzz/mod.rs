//! Every reader on mutations of sound files. Each may be taken or refused, but without a panic, and
//! within a cap on memory and on time.
//!
//! `HOLO_GEN_FUZZ_CASES` is the number of mutations of each file, and `HOLO_GEN_FUZZ_SEED` picks
//! others. The files that fail are kept in `target/tmp/fuzz`, and so is the one in hand at a crash.

mod binary;
mod harness;
mod mutation;
mod plates;
mod repair;
mod scenes;
mod text;
