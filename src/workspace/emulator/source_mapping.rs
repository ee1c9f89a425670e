//! Maps between the running program and its documents, which may have been edited since the build.

use std::collections::BTreeMap;

use super::EmulatorHandle;
use crate::common::{FileSpan, Span};
use crate::debug::{CodeLocation, Profile};
use crate::project::Program;
use crate::workspace::{Document, Workspace};

/// For each file index, the spans of the built text in order. Each has its time as a fraction of the slowest
/// statement's, which is 0 if it never ran.
#[derive(Default)]
pub(super) struct HeatMap(BTreeMap<usize, Vec<(Span, f32)>>);

impl HeatMap {
    pub fn new(program: &Program, profile: &Profile) -> HeatMap {
        let max_cycles = profile.rows.iter().map(|row| row.cycles).fold(1, u64::max) as f32;
        let mut files: BTreeMap<usize, Vec<(Span, f32)>> = BTreeMap::new();
        for row in &profile.rows {
            for FileSpan { file, span } in program.debug_info().find_source_spans(row.location) {
                files.entry(file).or_default().push((span, row.cycles.max(row.hits) as f32 / max_cycles));
            }
        }
        for spans in files.values_mut() {
            spans.sort_by(|(first, first_heat), (second, second_heat)| {
                first.start.cmp(&second.start).then(second_heat.total_cmp(first_heat))
            });
            spans.dedup_by_key(|(span, _)| span.start);
        }
        HeatMap(files)
    }
}

impl EmulatorHandle {
    fn find_file(&self, document: &Document) -> Option<usize> {
        self.revisions.find_file(&self.program, document)
    }

    /// Whether `document` belongs to the running project, or is a file of its program.
    pub fn runs(&self, document: &Document) -> bool {
        document.project_id() == self.document_id || self.find_file(document).is_some()
    }

    pub fn find_span_in(&self, document: &Document, location: CodeLocation) -> Option<Span> {
        let span = self.program.debug_info().find_span_in_file(location, self.find_file(document)?)?;
        Some(self.revisions.map_span(document, span))
    }

    /// Returns the span of the current statement in `document`, and whether it has failed.
    pub fn find_current_statement(&self, document: &Document) -> Option<(Span, bool)> {
        let failed = self.snapshot.stop_status.as_ref().is_some_and(|status| status.is_error);
        let location = self.snapshot.location?;
        Some((self.find_span_in(document, location)?, failed))
    }

    /// Returns the code locations of the statement at `span`: one in BASIC, and one per macro expansion in assembly.
    pub fn find_code_locations(&self, document: &Document, span: &Span) -> Vec<CodeLocation> {
        let built = document.buffer.unmap_span(self.revisions.get(document.id), span.clone());
        let overlaps = |original: &Span| original.start.max(built.start) < original.end.min(built.end);
        let debug_info = self.program.debug_info();
        let statement = self.find_file(document).and_then(|file| debug_info.find_mapped_span(file, &overlaps));
        statement.map_or_default(|statement| debug_info.find_code_locations(&statement))
    }

    pub fn find_source_text(&self, location: CodeLocation) -> &str {
        self.program.find_source_span(location).map_or("", |span| self.program.source_text(&span))
    }

    /// Returns the time of each statement in `visible_span` as a fraction of the slowest statement's. It is 0 if the
    /// statement never ran.
    pub fn compute_heat_map(&self, document: &Document, visible_span: &Span) -> Vec<(Span, f32)> {
        let Some(spans) = self.heat_map.as_ref().and_then(|heat_map| heat_map.0.get(&self.find_file(document)?)) else {
            return Vec::new();
        };
        let visible = document.buffer.unmap_span(self.revisions.get(document.id), visible_span.clone());
        let spans = spans.iter().filter(|(span, _)| span.start <= visible.end && span.end >= visible.start);
        spans.map(|(span, heat)| (self.revisions.map_span(document, span.clone()), *heat)).collect()
    }
}

impl Workspace {
    /// Returns the source of `location` in the running program. Of a macro and its calls, it prefers one with a
    /// breakpoint, then one in the active document, then the innermost.
    pub fn find_location_source(&self, location: CodeLocation) -> Option<(&Document, Span)> {
        let emulator = self.emulator.as_ref()?;
        let spans = emulator.program.debug_info().find_source_spans(location).into_iter();
        let sources =
            spans.filter_map(|span| emulator.revisions.find_source(&emulator.program, self.documents(), span));
        sources.min_by_key(|(document, span)| {
            let has_breakpoint = document.breakpoints.iter().any(|breakpoint| breakpoint.span == *span);
            (!has_breakpoint, self.active != Some(document.id))
        })
    }

    /// Whether a file of the running program has a text other than the one that was built.
    pub fn is_running_program_stale(&self) -> bool {
        let Some(emulator) = &self.emulator else { return false };
        self.documents().iter().any(|document| {
            document.buffer.revision() != emulator.revisions.get(document.id)
                && emulator
                    .find_file(document)
                    .is_some_and(|file| emulator.program.source_file(file).1 != document.buffer.text())
        })
    }
}
