//! Colour and brightness.
