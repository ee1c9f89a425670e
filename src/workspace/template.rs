//! The initial text of a new document.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DocumentTemplate {
    Spectrum,
    Commodore,
    Assembly,
    Z80Assembly,
    VectorAutostart,
    StackAutostart,
}

impl DocumentTemplate {
    pub fn file_name(self) -> &'static str {
        if matches!(self, DocumentTemplate::Spectrum | DocumentTemplate::Commodore) {
            "untitled.bas"
        } else {
            "untitled.asm"
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            DocumentTemplate::Spectrum => include_str!("templates/spectrum.bas"),
            DocumentTemplate::Commodore => include_str!("templates/c64.bas"),
            DocumentTemplate::Assembly => include_str!("templates/c64.asm"),
            DocumentTemplate::Z80Assembly => include_str!("templates/spectrum.asm"),
            DocumentTemplate::VectorAutostart => include_str!("templates/c64-vector.asm"),
            DocumentTemplate::StackAutostart => include_str!("templates/c64-stack.asm"),
        }
    }
}
