//! The blocks of bytes on a program's tape, which can be listed as machine code.

use super::Program;
use crate::formats::Image;
use crate::formats::tape::{TapeFileKind, TapeHeader};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeBlock {
    pub name: String,
    /// The load address in the block's header.
    pub address: u16,
    /// Without any bytes that would lie past the end of the address space.
    pub bytes: Vec<u8>,
}

impl CodeBlock {
    /// Returns `None` unless `header` is that of a block of bytes.
    pub fn new(header: &TapeHeader, data: &[u8]) -> Option<CodeBlock> {
        let address = header.parameter1;
        let bytes = &data[..data.len().min((address..=u16::MAX).len())];
        (header.kind == TapeFileKind::Code).then(|| CodeBlock {
            name: header.format_name(),
            address,
            bytes: bytes.into(),
        })
    }

    pub fn read_byte(&self, address: u16) -> Option<u8> {
        self.bytes.get(usize::from(address.checked_sub(self.address)?)).copied()
    }
}

impl Program {
    /// Returns each block with its index in [`Program::list_image_entries`].
    pub fn list_code_blocks(&self) -> Vec<(usize, CodeBlock)> {
        let Some(Image::Tape(tape)) = self.image() else { return Vec::new() };
        let files = tape.list_files().into_iter().enumerate();
        files.filter_map(|(index, file)| Some((index, CodeBlock::new(&file.header, &file.data)?))).collect()
    }
}
