//! Keeps each program's labels in the settings, so that they outlast a run and the window.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::launch::format_preference_key;
use super::{Document, DocumentId, Workspace};
use crate::common::Severity;
use crate::debug::{Debugger, LabelSet, LabelTable, Request};
use crate::host::{SymbolReadError, read_symbol_file};
use crate::machine::create_machine;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredLabels {
    #[serde(rename = "typed")]
    pub typed: BTreeMap<String, u16>,
    /// It is read again for each run, because another assembler may have rewritten it.
    #[serde(rename = "symbol-file")]
    pub symbol_file: Option<String>,
}

impl StoredLabels {
    /// Reads the symbol file. If that fails, returns the typed labels alone, with the error.
    pub fn load(&self) -> (LabelSet, Option<SymbolReadError>) {
        let (imported, error) = match self.symbol_file.as_ref().map(|path| read_symbol_file(Path::new(path))) {
            Some(Ok(table)) => (table, None),
            result => (LabelTable::default(), result.and_then(Result::err)),
        };
        (LabelSet { typed: Arc::new(self.typed.clone().into()), imported: Arc::new(imported) }, error)
    }
}

impl Workspace {
    pub fn get_stored_labels(&self, document: &Document) -> &StoredLabels {
        static NO_LABELS: StoredLabels = StoredLabels { typed: BTreeMap::new(), symbol_file: None };
        self.preferences.labels.get(&format_preference_key(document)).unwrap_or(&NO_LABELS)
    }

    fn get_stored_labels_mut(&mut self, document_id: DocumentId) -> Result<&mut StoredLabels> {
        let key = format_preference_key(self.require_document(document_id)?);
        Ok(self.preferences.labels.entry(key).or_default())
    }

    /// Sends `request` to the emulator, if it runs the program of `document_id`.
    fn send_label_request(&self, document_id: DocumentId, request: Request) {
        if let Some(emulator) = self.emulator.as_ref().filter(|emulator| emulator.document_id == document_id) {
            emulator.post_request(request);
        }
    }

    /// Names `address` in the program of `document_id`. An empty `name` removes its label.
    pub fn set_label(&mut self, document_id: DocumentId, address: u16, name: &str) -> Result<()> {
        let machine = create_machine(self.require_document(document_id)?.program().model());
        let stored = self.get_stored_labels_mut(document_id)?;
        let mut labels = LabelSet { typed: Arc::new(stored.typed.clone().into()), ..LabelSet::default() };
        labels.set_label(address, name, &*machine)?;
        stored.typed.clone_from(labels.typed.addresses());
        self.send_label_request(document_id, Request::SetLabel { address: address.to_string(), name: name.to_owned() });
        Ok(())
    }

    /// `symbol_file` is a path and the labels that have been read from it.
    pub fn set_symbol_file(&mut self, document_id: DocumentId, symbol_file: Option<(&Path, LabelTable)>) -> Result<()> {
        let (path, table) = symbol_file.unzip();
        let path = path.map(|path| path.to_str().context("the path of a symbol file must be valid Unicode"));
        self.get_stored_labels_mut(document_id)?.symbol_file = path.transpose()?.map(str::to_owned);
        self.send_label_request(document_id, Request::ImportLabels(Arc::new(table.unwrap_or_default())));
        Ok(())
    }

    /// Gives `debugger`, which is about to run the program of `document_id`, that program's labels.
    pub(super) fn restore_labels(&mut self, document_id: DocumentId, debugger: &mut Debugger) -> Result<()> {
        let (labels, error) = self.get_stored_labels(self.require_document(document_id)?).load();
        if let Some(error) = error {
            let message =
                format!("{:#}. Load it again, or unload it, from the Debug menu.", anyhow::Error::from(error));
            self.notifications.push((Severity::Warning, message));
        }
        self.synchronized_labels = labels.typed.clone();
        debugger.set_labels(labels);
        Ok(())
    }

    /// Stores the typed labels of the running program if they have changed, as the console's `label` does.
    pub fn store_changed_labels(&mut self) {
        let Some(emulator) = &self.emulator else { return };
        let (document_id, typed) = (emulator.document_id, emulator.snapshot.labels.typed.clone());
        if !Arc::ptr_eq(&typed, &self.synchronized_labels)
            && let Ok(stored) = self.get_stored_labels_mut(document_id)
        {
            stored.typed.clone_from(typed.addresses());
            self.synchronized_labels = typed;
        }
    }
}
