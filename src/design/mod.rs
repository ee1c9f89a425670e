//! What the designers share: a design has several [`Encoding`]s, one of which stands in the source as a
//! [`DesignRegion`].
//!
//! An encoder turns a design into encodings for a [`CodeContext`]. A [`DesignSite`] supplies that context, writes an
//! encoding into the source, and measures it. A design is reopened by running its region on a spare machine.

mod assembly;
mod encoding;
mod error;
mod lines;
mod measurement;
mod numbering;
mod region;
mod site;
mod standalone;

pub use assembly::read_tables;
pub use encoding::{CodeContext, DataTable, Encoding, VARIABLE_NAMES};
pub use error::DesignError;
pub use measurement::{Alternative, EncodingCost};
pub use region::{DesignRegion, find_all_regions, find_free_name, find_regions};
pub use site::DesignSite;
pub use standalone::{build_standalone, build_text, extract_region, format_standalone, run_to_end};
