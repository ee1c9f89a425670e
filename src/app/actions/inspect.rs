//! The actions for labels and symbol files, in the Debug menu.

use super::Action;
use crate::app::commands::{FileDialogCommand, InspectCommand};
use crate::app::widgets::Icon;

pub const LOAD_SYMBOL_FILE: Action =
    Action::for_document("Load a symbol file…", || FileDialogCommand::ChooseSymbolFile.into()).with_icon(Icon::Tags);
pub const UNLOAD_SYMBOL_FILE: Action =
    Action::for_document("Unload the symbol file", || InspectCommand::UnloadSymbolFile.into());
