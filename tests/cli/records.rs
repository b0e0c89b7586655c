//! Records, and what they are tied to.
