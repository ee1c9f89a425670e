//! An IDE and time-travelling debugger for tiny ZX Spectrum and Commodore 64 games.
//!
//! The modules are layers, lowest first: each uses only those above it in this list.
//! `docs/architecture.md` has the map.

pub mod common;

pub mod cpu;

pub mod asm;

pub mod formats;

pub mod machine;

pub mod basic;

pub mod optimizer;

pub mod project;

pub mod debug;

pub mod web;

pub mod contest;

pub mod shrink;

pub mod design;

pub mod graphics;

pub mod audio;

pub mod platform;

#[cfg(not(target_family = "wasm"))]
pub mod host;

#[cfg(feature = "window")]
pub mod ide;
#[cfg(feature = "window")]
pub mod workspace;

#[cfg(feature = "window")]
pub mod app;

#[cfg(not(target_family = "wasm"))]
pub mod cli;
